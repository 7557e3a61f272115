// Package jms defines the gateway's message, and converts it to and from an MQ descriptor and data
// as IBM's JMS classes do.
//
// [FromMQ] reads any of the six JMS body types, with or without an MQRFH2, and gives text as UTF-8
// and maps and streams as JSON. [Message.AppendMQ] goes the other way. A message keeps the data that
// it came in, so that headers and folders that have no field here pass through unharmed.
package jms
