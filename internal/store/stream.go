package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	// patience bounds one request. It is long because giving up on a slow disk helps nobody.
	patience = time.Minute

	// One batch of a replay ends at whichever of these it reaches first.
	batchFrames = 1024
	batchBytes  = 4 << 20
)

var errNoFrame = errors.New("no such frame")

// stream moves frames to and from one JetStream stream, wherever its server runs.
type stream struct {
	js   jetstream.JetStream
	name string
	host host
}

// A host is what a log needs to know about the place where its stream is kept.
type host interface {
	// confirmed returns the newest frame known to have been synced, given the newest that the
	// stream admits to. A host with no witness outside the stream returns that one.
	confirmed(last Seq) Seq
	// synced notes that a frame is stored and takes up so many bytes.
	synced(seq Seq, bytes int) error
	// resized notes how many bytes the stream holds.
	resized(bytes int64)
	room() int64
	// remedy tells the operator what to do about damage, which may be to the log's end alone.
	remedy(endOnly bool) string
}

func (s *stream) subject() string { return "mqgateway.log." + s.name }

// create makes a stream with no limits, since JetStream enforces them by discarding.
func (s *stream) create(ctx context.Context) (jetstream.Stream, error) {
	return s.js.CreateStream(ctx, jetstream.StreamConfig{
		Name:        s.name,
		Subjects:    []string{s.subject()},
		Storage:     jetstream.FileStorage,
		Discard:     jetstream.DiscardNew,
		DenyDelete:  true,
		AllowDirect: true,
		Duplicates:  100 * time.Millisecond, // unused, and the server rereads this much at start-up
	})
}

// state asks for a new handle each time: refreshing a shared one would race with its readers.
func (s *stream) state(ctx context.Context) (jetstream.Stream, jetstream.StreamState, error) {
	handle, err := s.js.Stream(ctx, s.name)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		if tip := s.host.confirmed(0); tip > 0 {
			return nil, jetstream.StreamState{}, s.damaged("stream %s is missing or unreadable; it reached record %d", s.name, tip)
		}
		handle, err = s.create(ctx)
	}
	if err != nil {
		return nil, jetstream.StreamState{}, err
	}
	state := handle.CachedInfo().State
	s.host.resized(int64(state.Bytes))
	return handle, state, nil
}

// storedOverhead is about what JetStream adds to a frame: its own header, the subject, the
// expected sequence and a hash.
const storedOverhead = 112

// put stores an encoded frame as number seq, or not at all. It never retries.
func (s *stream) put(ctx context.Context, seq Seq, encoded []byte) error {
	ack, err := s.js.Publish(ctx, s.subject(), encoded,
		jetstream.WithExpectLastSequence(uint64(seq-1)), jetstream.WithRetryAttempts(0))
	if refusal, ok := errors.AsType[*jetstream.APIError](err); ok {
		switch refusal.ErrorCode {
		case jetstream.JSErrCodeStreamWrongLastSequence, jetstream.JSErrCodeStreamWrongLastSequenceConstant:
			return ErrFenced
		}
	}
	if err != nil {
		return err
	}
	if Seq(ack.Sequence) != seq {
		return s.damaged("record %d was stored as number %d", seq, ack.Sequence)
	}
	return s.host.synced(seq, len(encoded)+storedOverhead)
}

func (s *stream) get(ctx context.Context, handle jetstream.Stream, seq Seq) (frame, error) {
	msg, err := handle.GetMsg(ctx, uint64(seq))
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return frame{}, errNoFrame
	}
	if err != nil {
		return frame{}, err
	}
	return s.decode(seq, msg.Data)
}

// scan visits the frames from first to last in order, and passes over those it cannot get.
func (s *stream) scan(ctx context.Context, first, last Seq, visit func(frame) error) error {
	conn := s.js.Conn()
	inbox, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return err
	}
	defer inbox.Unsubscribe() //nolint:errcheck // fails only if the connection has gone, and the subscription with it

	for next := first; next <= last; {
		request := fmt.Appendf(nil, `{"seq":%d,"batch":%d,"max_bytes":%d}`, next, batchFrames, batchBytes)
		if err := conn.PublishRequest("$JS.API.DIRECT.GET."+s.name, inbox.Subject, request); err != nil {
			return err
		}
		batch, err := receiveBatch(ctx, inbox)
		if err != nil {
			return err
		}
		next++ // even after an empty batch, which is the answer for a frame that the server cannot read
		for _, msg := range batch {
			seq, err := strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64)
			if err != nil {
				return fmt.Errorf("the server's answer has no sequence: %w", err)
			}
			if Seq(seq) > last {
				return nil
			}
			f, err := s.decode(Seq(seq), msg.Data)
			if err != nil {
				return err
			}
			if err := visit(f); err != nil {
				return err
			}
			next = f.seq + 1
		}
	}
	return nil
}

func receiveBatch(ctx context.Context, inbox *nats.Subscription) ([]*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var batch []*nats.Msg
	for {
		msg, err := inbox.NextMsgWithContext(ctx)
		if err != nil {
			return nil, err
		}
		switch status := msg.Header.Get("Status"); status {
		case "":
			batch = append(batch, msg)
		case "204", "404": // the end of the batch, or nothing found
			return batch, nil
		default:
			return nil, fmt.Errorf("the server answered %s %s", status, msg.Header.Get("Description"))
		}
	}
}

func (s *stream) decode(seq Seq, b []byte) (frame, error) {
	f, err := decodeFrame(seq, b)
	if err != nil && !errors.Is(err, ErrNewerFormat) {
		return f, s.damaged("record %d %v", seq, err)
	}
	return f, err
}

func (s *stream) damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; %s", ErrDamaged, fmt.Sprintf(format, args...), s.host.remedy(false))
}

func missing(first, last Seq) string {
	if first == last {
		return fmt.Sprintf("record %d is missing or unreadable", first)
	}
	return fmt.Sprintf("records %d to %d are missing or unreadable", first, last)
}
