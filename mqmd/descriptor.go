package mqmd

// Descriptor is an MQMD. Character fields hold their text without padding.
// The zero value is not MQ's default descriptor: start from [NewDescriptor].
type Descriptor struct {
	Version     int32
	Report      Report
	MsgType     MsgType
	Expiry      Expiry
	Feedback    Feedback
	Encoding    Encoding // of the message data
	CCSID       CCSID    // of the message data; IBM's CodedCharSetId
	Format      Format   // of the message data
	Priority    Priority
	Persistence Persistence
	MsgID       ID
	CorrelID    ID

	BackoutCount int32
	ReplyToQ     string
	ReplyToQMgr  string

	// Identity context.
	UserIdentifier   string
	AccountingToken  AccountingToken
	ApplIdentityData string

	// Origin context.
	PutApplType    ApplType
	PutApplName    string
	PutDate        string
	PutTime        string
	ApplOriginData string

	// Version 2 only.
	GroupID        ID
	MsgSeqNumber   int32
	Offset         int32
	MsgFlags       MsgFlags
	OriginalLength int32
}

// NewDescriptor returns a version 2 descriptor with MQ's initial values.
func NewDescriptor() Descriptor {
	return Descriptor{
		Version:        2,
		MsgType:        MsgTypeDatagram,
		Expiry:         ExpiryUnlimited,
		Encoding:       EncodingBigEndian,
		Priority:       PriorityAsDefined,
		Persistence:    PersistenceAsDefined,
		MsgSeqNumber:   1,
		OriginalLength: -1,
	}
}

// Message is a message as MQ holds it. Data is zero or more headers, then the body.
type Message struct {
	Descriptor
	Data []byte
}
