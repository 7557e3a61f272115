package transportmap_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/rfh2"
	. "github.com/mqgateway/mqgateway/transportmap" //nolint:revive // settings read like a configuration file
)

type problemCase struct {
	path, text string
	edits      edits
}

func (tc problemCase) check(t *testing.T, got []Problem) {
	t.Helper()
	if len(got) != 1 || got[0].Path.String() != tc.path || !strings.Contains(got[0].Message, tc.text) {
		t.Errorf("want one problem at %s that says %q; got:\n%v", tc.path, tc.text, Problems(got))
	}
}

func TestMistakes(t *testing.T) {
	const hq = "foreign_buses.hq."
	for _, tc := range []problemCase{
		{"queues.q.default_priority", "0 to 9", edits{withQueue("q", Queue{Options: Options{DefaultPriority: priority(10)}})}},
		{"queues.q.max_depth", "negative", edits{withQueue("q", Queue{Options: Options{MaxDepth: jms.Some(-1)}})}},
		{"queues.q.redelivery_delay", "negative", edits{withQueue("q", Queue{Options: Options{RedeliveryDelay: jms.Some(-time.Second)}})}},
		{"queues.a@b", "cannot hold", edits{withQueue("a@b", Queue{})}},
		{"queues.SYSTEM.TEMP.1", "temporary", edits{withQueue("SYSTEM.TEMP.1", Queue{})}},
		{"queues.q.exception_destination", `did you mean "admin"`, edits{withQueue("q", Queue{Options: Options{ExceptionDestination: "admn"}})}},
		{"queues.q.exception_destination", "is on bus hq", edits{withQueue("q", Queue{Options: Options{ExceptionDestination: "Q@hq"}})}},
		{"queues.q.exception_destination", "its own", edits{withQueue("q", Queue{Options: Options{ExceptionDestination: "q"}})}},
		{"queues.q.reply_via", "no queue or alias", edits{withQueue("q", Queue{Options: Options{ReplyVia: "nowhere"}})}},
		{"queues.q.stream", "nats", edits{withQueue("q", Queue{Options: Options{Stream: "S"}})}},
		{"queues.q.mq_queue_point", "QUEUE@BUS", edits{withQueue("q", Queue{MQQueuePoint: "work"})}},
		{"queues.q.mq_queue_point", "own queue manager", edits{withQueue("q", Queue{MQQueuePoint: "Q@QM2@hq"})}},
		{"queues.q.mq_queue_point", "mqi or sim", edits{withDriver(DriverREST), withQueue("q", Queue{MQQueuePoint: "Q@hq"})}},

		{"aliases.a.target", "loop: a -> b -> a", edits{withAlias("a", "b", Options{}), withAlias("b", "a", Options{}), withAlias("c", "a", Options{})}},
		{"aliases.a.target", "loop: a -> a", edits{withAlias("a", "a", Options{})}},
		{"aliases.b.target", `did you mean "work"`, edits{withAlias("a", "b", Options{}), withAlias("b", "wrk", Options{})}},
		{"aliases.a.target", `did you mean "hq"`, edits{withAlias("a", "Q@hg", Options{})}},
		{"aliases.a.target", "cannot hold '-'", edits{withAlias("a", "MY-QUEUE@hq", Options{})}},
		{"aliases.a.target", "needs a target", edits{withAlias("a", "", Options{})}},
		{"aliases.work", "name of a queue", edits{withAlias("work", "admin", Options{})}},
		{"aliases.a.default_reliability", "above the max_reliability of bus hq", edits{
			withDefaults(Options{MaxReliability: jms.ExpressNonpersistent}), withAlias("a", "Q@hq", Options{DefaultReliability: jms.AssuredPersistent}),
		}},
		{hq + "destination_defaults.default_reliability", "above", edits{
			withDefaults(Options{DefaultReliability: jms.AssuredPersistent, MaxReliability: jms.ExpressNonpersistent}), withAlias("a", "Q@hq", Options{}),
		}},

		{hq + "link.driver", `did you mean "nats"`, edits{withDriver("nat")}},
		{hq + "link.return_queue", "cannot hold", edits{func(_ *Settings, b *Bus) { b.ReturnQueue = "A B" }}},
		{hq + "link.return_queue", "sync_queue", edits{func(_ *Settings, b *Bus) { b.ReturnQueue, b.SyncQueue = "Q", "Q" }}},
		{hq + "link.sync_queue", "units of work", edits{func(_ *Settings, b *Bus) { b.Driver, b.SyncQueue = DriverREST, "Q" }}},
		{hq + "destinations." + strings.Repeat("Q", 49), "the most is 48", edits{withDestination(strings.Repeat("Q", 49), Options{})}},
		{hq + "destinations.Q@hq", `write "Q"`, edits{withDestination("Q@hq", Options{})}},
		{hq + "destinations.Q@QM1", "listed twice", edits{withDestination("Q", Options{}), withDestination("Q@QM1", Options{})}},
		{hq + "transport.priorty", `did you mean "priority"`, edits{withTransport("priorty=1")}},
		{hq + "transport.priority", "0 to 9", edits{withTransport("priority=10")}},
		{hq + "transport.priority", "0 to 9", edits{withTransport("priority=Priority -1")}},
		{hq + "transport.expiry", "with a unit", edits{withTransport("expiry=300")}},
		{hq + "transport.persistence", `did you mean "persistent"`, edits{withTransport("persistence=persisten")}},
		{hq + "transport.report.coa", "with-full-data", edits{withTransport("report.coa=COD with Data")}},
		{hq + "transport.report.options", "key of its own", edits{withTransport("report.options=256")}},
		{hq + "transport.message_id", "MQ holds 24", edits{withTransport("message_id=" + strings.Repeat("x", 25))}},
		{hq + "transport.correlation_id", "hex digits", edits{withTransport("correlation_id=ID:xyz")}},
		{hq + "transport.reply_to_queue", "cannot hold '@'", edits{withTransport("reply_to_queue=R@hq")}},
		{hq + "transport.report.cod", "rest driver", edits{withDriver(DriverREST), withTransport("report.cod=plain", "report.coa=none", "expiry=1s")}},
		{hq + "transport.ccsid", "nats driver", edits{withDriver(DriverNATS), withTransport("ccsid=500")}},
		{hq + "destination_defaults.body", "rest driver", edits{withDriver(DriverREST), withDefaults(Options{Body: jms.Some(jms.BodyBytes)})}},
		{"aliases.a", "remote queue that stands for it", edits{withDriver(DriverREST), withAlias("a", "Q@QM2@hq", Options{})}},
		{"aliases.a.transport.message_id", "rest driver", edits{withDriver(DriverREST), withAlias("a", "Q@hq", Options{Transport: fields("message_id=x")})}},
		{"transport_maps.0.mqmd.format", "stomp driver", edits{withDriver(DriverSTOMP), withMaps(Map{Destination: "*@hq", MQMD: fields("format=X")})}},

		{hq + "inbound.0.to", `did you mean "work"`, edits{withInbound(rule("Q", "", "wok"))}},
		{hq + "inbound.0.to", "for ever", edits{withAlias("a", "Q@hq", Options{}), withInbound(rule("Q", "", "a"))}},
		{hq + "inbound.0.from", "return_queue", edits{withReturnQueue, withInbound(rule("RETURN", "", "work"))}},
		{hq + "inbound.0.from", "another queue manager", edits{withInbound(rule("Q@QM2", "", "work"))}},
		{hq + "inbound.0.when", "not true or false", edits{withInbound(rule("Q", "len(text)", "work"))}},
		{hq + "inbound.0.stream", "nats driver", edits{withInbound(InboundRule{Source: Source{From: "Q", Stream: "S"}, To: "work"})}},
		{hq + "inbound.1", "one reader", edits{withDriver(DriverNATS), withInbound(rule("a.>", "properties.x", "work"), InboundRule{Source: Source{From: "a.>", QueueGroup: "g"}, To: "work"})}},

		{"transport_maps.1.name", "another", edits{withMaps(Map{Name: "m"}, Map{Name: "m"})}},
		{"transport_maps.0.when", `did you mean "properties"`, edits{withMaps(Map{When: "propertes.a == 1"})}},
		{"transport_maps.0.mqmd.priority", "gives true or false", edits{withMQMD(`priority={text == "a"}`)}},
		{"transport_maps.0.mqmd.priority", `"12" is not 0 to 9`, edits{withMQMD(`priority={properties.vip ? 12 : 1}`)}},
		{"transport_maps.0.mqmd.msg_seq_number", "not from 1 to 999999999", edits{withMQMD("msg_seq_number=1798197918")}},
		{"transport_maps.0.mqmd.offset", "not from 0 to 999999999", edits{withMQMD("offset={properties.far ? 1000000000 : 0}")}},
		{"transport_maps.0.mqmd.msg_flags", "MsgFlags 0x20", edits{withMQMD("msg_flags=32")}},
		{"transport_maps.0.mqmd.report", "Report options 0x10000000", edits{withMQMD("report=0x10000000")}},
		{"producers.p.mq_offset", "Offset", edits{withProducer(Producer{Headers: map[string]string{"mq_offset": "1000000000"}})}},
		{"transport_maps.0.mqmd.expiry", "gives a whole number", edits{withMQMD(`expiry={len(text)}`)}},
		{"transport_maps.0.jms.reply_to", `did you mean "replies"`, edits{withMaps(Map{JMS: fields("reply_to=replys")})}},
		{"transport_maps.0.properties.p", "gives a list", edits{withMaps(Map{Properties: fields("p={[text]}")})}},
		{"transport_maps.0.properties.p", "type i1", edits{withMaps(Map{Properties: Fields{"p": {Text: "300", Type: rfh2.TypeInt8}}})}},
		{"transport_maps.0.properties.p", "unknown type", edits{withMaps(Map{Properties: Fields{"p": {Expr: "text", Type: "int"}}})}},
		{"transport_maps.0.properties.a b", "MQ does not allow", edits{withMaps(Map{Destination: "*@hq", Properties: fields("a b=1")})}},
		{"producers.p.priority", "0 to 9", edits{withProducer(Producer{Headers: map[string]string{"priority": "high"}})}},
		{"producers.p.reply-to", `did you mean "reply_to"`, edits{withProducer(Producer{Headers: map[string]string{"reply-to": "work"}})}},
	} {
		_, err := Compile(settings(tc.edits...))
		var problems Problems
		errors.As(err, &problems)
		tc.check(t, problems)
	}
}

func TestEveryMistakeComesInOneRunInTheOrderWritten(t *testing.T) {
	lines := map[string]int{"transport_maps": 3, "queues": 10, "foreign_buses": 20, "aliases": 30}
	s := settings(withAlias("a", "gone", Options{}), withTransport("expiry=1"), withMQMD("priority=x"), withQueue("q*", Queue{}))
	s.Locate = func(p Path) Position { return Position{"g.yaml", lines[p[0]], len(p)} }
	_, err := Compile(s)
	var got []string
	for line := range strings.Lines(err.Error()) {
		position, _, _ := strings.Cut(line, " ")
		got = append(got, position)
	}
	if want := []string{"g.yaml:3:4:", "g.yaml:10:2:", "g.yaml:20:4:", "g.yaml:30:3:"}; !slices.Equal(got, want) {
		t.Errorf("got\n%v\nwant positions %v", err, want)
	}
}

func TestWarnings(t *testing.T) {
	const hq = "foreign_buses.hq."
	for _, tc := range []problemCase{
		{"transport_maps.0.destination", `did you mean "work"`, edits{withMaps(Map{Destination: "wrk"})}},
		{"transport_maps.0.destination", `did you mean "Q.*@hq"`, edits{withMaps(Map{Destination: "Q.*@hg"})}},
		{"transport_maps.0.when", "always false", edits{withMaps(Map{When: "1 > 2"})}},
		{"transport_maps.1", "map all comes first", edits{withMaps(Map{Name: "all", Destination: "*@hq"}, Map{Destination: "Q.*@hq", When: "properties.a"})}},
		{"transport_maps.1", "map one comes first", edits{withMaps(Map{Name: "one", When: "properties.a"}, Map{Destination: "work", When: "properties.a"})}},
		{"transport_maps.1", "map q comes first", edits{withAlias("a", "Q@hq", Options{}), withMaps(Map{Name: "q", Destination: "Q@hq"}, Map{Destination: "a"})}},
		{hq + "inbound.1", "inbound rule 1", edits{withInbound(rule("Q", "", "work"), rule("Q", "properties.a", "admin"))}},

		{hq + "destination_defaults.default_priority", "always overrides", edits{withTransport("priority=1"), withDefaults(Options{DefaultPriority: priority(2)})}},
		{"aliases.a.default_priority", "bus hq always overrides", edits{withTransport("priority=1"), withAlias("a", "Q@hq", Options{DefaultPriority: priority(2)})}},
		{hq + "transport.expiry", "map m always overrides", edits{withTransport("expiry=1s"), withMQMD("expiry=2s")}},

		{hq + "transport.report.coa", "nowhere to go", edits{withTransport("report.coa=plain", "report.cod=plain")}},
		{hq + "transport.report.coa", "is the return_queue", edits{withReturnQueue, withTransport("report.coa=plain", "reply_to_queue=RETURN")}},
		{"transport_maps.0.mqmd.report.cod", "nowhere to go", edits{withMQMD("report.cod=plain")}},
		{"transport_maps.0.mqmd.report.cod", "R is not local", edits{withMQMD("report.cod=plain", "reply_to_queue=R")}},
		{hq + "destinations.Q.reply_via", "no return_queue", edits{withDestination("Q", Options{ReplyVia: "work"})}},

		{"transport_maps.0.properties", "dropped", edits{withDestination("Q", Options{IncludeRFH2: jms.Some(false)}), withMaps(Map{Destination: "*@hq", Properties: fields("a=1")})}},
		{"transport_maps.0.properties.s", `did you mean "site"`, edits{withDefaults(Options{Context: map[string]string{"site": "x"}}), withMaps(Map{Properties: fields("s={context.sit}")})}},
		{hq + "transport.ccsid", "cannot be converted", edits{withTransport("ccsid=4")}},
		{"aliases.a.max_failed_deliveries", "set it on work", edits{withAlias("a", "work", Options{MaxFailedDeliveries: jms.Some(1)})}},
	} {
		tc.check(t, compile(t, tc.edits...).Warnings())
	}
}

func TestSoundSettingsGetNoWarning(t *testing.T) {
	for name, list := range map[string]edits{
		"a conditional map over a default": {withTransport("priority=1"), withMaps(Map{When: "properties.a", MQMD: fields("priority=2")})},
		"a map for part of a bus":          {withTransport("priority=1"), withMaps(Map{Destination: "A.*@hq", MQMD: fields("priority=2")})},
		"an earlier map lets it through":   {withTransport("priority=1"), withMaps(Map{Destination: "A@hq"}, Map{Destination: "*@hq", MQMD: fields("priority=2")})},
		"the narrow map first":             {withMaps(Map{Destination: "A@hq"}, Map{Destination: "*@hq"}, Map{})},
		"a map for temporary queues":       {withMaps(Map{Destination: "SYSTEM.TEMP.*"})},
		"reports to a destination's queue": {withDestination("Q", Options{Transport: fields("reply_to_queue=R")}), withMaps(Map{Destination: "Q@hq", MQMD: fields("report.coa=plain")})},
		"no reports":                       {withTransport("report=none")},
	} {
		if got := compile(t, list...).Warnings(); len(got) > 0 {
			t.Errorf("%s: %v", name, Problems(got))
		}
	}
}

func TestKeysDescribeThemselves(t *testing.T) {
	for _, keys := range [][]Key{MQMDKeys(), JMSKeys(), ProducerKeys()} {
		seen := map[string]bool{}
		for _, k := range keys {
			if seen[k.Name] || k.Description == "" {
				t.Errorf("key %s is repeated or has no description", k.Name)
			}
			seen[k.Name] = true
			for _, value := range k.Values {
				if err := errors.Join(k.Check(value), k.Check(strings.ToUpper(strings.ReplaceAll(value, "-", " ")))); err != nil {
					t.Errorf("%s refuses its own value: %v", k.Name, err)
				}
			}
		}
	}
}
