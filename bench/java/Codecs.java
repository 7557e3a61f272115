import com.ibm.mq.headers.MQMD;
import com.ibm.mq.headers.MQRFH2;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/** Times IBM's classes on the message given in hex, and prints nanoseconds to encode and to decode. */
public class Codecs {
    static final int BIG_ENDIAN = 273, UTF8 = 1208;

    record Field(String folder, String name, Object value) {}

    record Message(MQMD descriptor, List<Field> fields, byte[] body) {}

    static Message decode(byte[] bytes) throws Exception {
        var in = new DataInputStream(new ByteArrayInputStream(bytes));
        var descriptor = new MQMD(in, BIG_ENDIAN, UTF8);
        var fields = new ArrayList<Field>();
        for (var folder : new MQRFH2(in, BIG_ENDIAN, UTF8).getFolders()) {
            for (var leaf : folder.getChildren()) {
                fields.add(new Field(folder.getName(), leaf.getName(), leaf.getValue()));
            }
        }
        return new Message(descriptor, fields, in.readAllBytes());
    }

    static int encode(Message m, ByteArrayOutputStream buffer) throws Exception {
        buffer.reset();
        var out = new DataOutputStream(buffer);
        m.descriptor().write(out, BIG_ENDIAN, UTF8);
        var header = new MQRFH2();
        for (var f : m.fields()) {
            header.setFieldValue(f.folder(), f.name(), f.value());
        }
        header.write(out, BIG_ENDIAN, UTF8);
        out.write(m.body());
        return buffer.size();
    }

    interface Work {
        int run() throws Exception;
    }

    static long sink; // keeps the work from being optimised away

    static double time(Work work, long nanos) throws Exception {
        long start = System.nanoTime(), count = 0;
        for (; System.nanoTime() - start < nanos; count++) {
            sink += work.run();
        }
        return (System.nanoTime() - start) / (double) count;
    }

    public static void main(String[] args) throws Exception {
        byte[] bytes = HexFormat.of().parseHex(args[0]);
        long nanos = Long.parseLong(args[1]);
        var message = decode(bytes);
        var buffer = new ByteArrayOutputStream();
        for (Work work : List.<Work>of(() -> encode(message, buffer), () -> decode(bytes).fields().size())) {
            time(work, 2 * nanos); // to warm up
            System.out.println(time(work, nanos));
        }
    }
}
