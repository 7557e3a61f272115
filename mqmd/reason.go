package mqmd

import "strconv"

// Reason is an MQ reason code.
type Reason int32

// The reason codes that a messaging application meets (MQRC_*).
const (
	ReasonAlreadyConnected        Reason = 2002
	ReasonBackedOut               Reason = 2003
	ReasonConnectionBroken        Reason = 2009
	ReasonDataLengthError         Reason = 2010
	ReasonExpiryError             Reason = 2013
	ReasonFeedbackError           Reason = 2014
	ReasonGetInhibited            Reason = 2016
	ReasonHandleNotAvailable      Reason = 2017
	ReasonHconnError              Reason = 2018
	ReasonHobjError               Reason = 2019
	ReasonSyncpointLimitReached   Reason = 2024
	ReasonMaxConnsLimitReached    Reason = 2025
	ReasonMDError                 Reason = 2026
	ReasonMissingReplyToQ         Reason = 2027
	ReasonMsgTypeError            Reason = 2029
	ReasonMsgTooBigForQ           Reason = 2030
	ReasonMsgTooBigForQMgr        Reason = 2031
	ReasonNoMsgAvailable          Reason = 2033
	ReasonNotAuthorized           Reason = 2035
	ReasonNotOpenForBrowse        Reason = 2036
	ReasonNotOpenForInput         Reason = 2037
	ReasonNotOpenForInquire       Reason = 2038
	ReasonNotOpenForOutput        Reason = 2039
	ReasonObjectChanged           Reason = 2041
	ReasonObjectInUse             Reason = 2042
	ReasonOptionNotValidForType   Reason = 2045
	ReasonOptionsError            Reason = 2046
	ReasonPersistenceError        Reason = 2047
	ReasonPersistentNotAllowed    Reason = 2048
	ReasonPriorityExceedsMaximum  Reason = 2049
	ReasonPriorityError           Reason = 2050
	ReasonPutInhibited            Reason = 2051
	ReasonQDeleted                Reason = 2052
	ReasonQFull                   Reason = 2053
	ReasonQSpaceNotAvailable      Reason = 2056
	ReasonQMgrNameError           Reason = 2058
	ReasonQMgrNotAvailable        Reason = 2059
	ReasonReportOptionsError      Reason = 2061
	ReasonSecurityError           Reason = 2063
	ReasonTokenTimestampNotValid  Reason = 2064
	ReasonStorageNotAvailable     Reason = 2071
	ReasonTruncatedMsgAccepted    Reason = 2079
	ReasonTruncatedMsgFailed      Reason = 2080
	ReasonUnknownAliasBaseQ       Reason = 2082
	ReasonUnknownObjectName       Reason = 2085
	ReasonUnknownRemoteQMgr       Reason = 2087
	ReasonNotOpenForSetAll        Reason = 2095
	ReasonNotOpenForSetIdent      Reason = 2096
	ReasonObjectDamaged           Reason = 2101
	ReasonResourceProblem         Reason = 2102
	ReasonUnknownReportOption     Reason = 2104
	ReasonFormatError             Reason = 2110
	ReasonSourceCCSIDError        Reason = 2111
	ReasonNotConverted            Reason = 2119
	ReasonConvertedMsgTooBig      Reason = 2120
	ReasonHeaderError             Reason = 2142
	ReasonObjectNameError         Reason = 2152
	ReasonQMgrQuiescing           Reason = 2161
	ReasonQMgrStopping            Reason = 2162
	ReasonClusterResolutionError  Reason = 2189
	ReasonConvertedStringTooBig   Reason = 2190
	ReasonStorageMediumFull       Reason = 2192
	ReasonUnexpectedError         Reason = 2195
	ReasonUnknownXmitQ            Reason = 2196
	ReasonConnectionQuiescing     Reason = 2202
	ReasonConnectionStopping      Reason = 2203
	ReasonMsgTooBigForChannel     Reason = 2218
	ReasonCallInProgress          Reason = 2219
	ReasonMsgFlagsError           Reason = 2249
	ReasonOriginalLengthError     Reason = 2252
	ReasonWrongMDVersion          Reason = 2257
	ReasonFunctionNotSupported    Reason = 2298
	ReasonRFHError                Reason = 2334
	ReasonBackoutThresholdReached Reason = 2362
	ReasonKeyRepositoryError      Reason = 2381
	ReasonSSLAlreadyInitialized   Reason = 2391
	ReasonSSLInitializationError  Reason = 2393
	ReasonSSLPeerNameMismatch     Reason = 2398
	ReasonUnsupportedCipherSuite  Reason = 2400
	ReasonRFHFormatError          Reason = 2421
	ReasonTopicStringError        Reason = 2425
	ReasonNoSubscription          Reason = 2428
	ReasonSubscriptionInUse       Reason = 2429
	ReasonSubAlreadyExists        Reason = 2432
	ReasonPropertyNameError       Reason = 2442
	ReasonSelectorSyntaxError     Reason = 2459
	ReasonHconnAsyncActive        Reason = 2500
	ReasonPublicationFailure      Reason = 2502
	ReasonPropertyNameLengthErr   Reason = 2513
	ReasonRFHRestrictedFormatErr  Reason = 2527
	ReasonChannelNotAvailable     Reason = 2537
	ReasonHostNotAvailable        Reason = 2538
	ReasonChannelConfigError      Reason = 2539
	ReasonUnknownChannelName      Reason = 2540
	ReasonStandbyQMgr             Reason = 2543
	ReasonReconnectIncompatible   Reason = 2547
	ReasonReconnectFailed         Reason = 2548
	ReasonCallInterrupted         Reason = 2549
	ReasonReconnectTimedOut       Reason = 2556
	ReasonCCDTURLError            Reason = 2600
)

var reasonNames = map[Reason]string{
	ReasonAlreadyConnected:        "MQRC_ALREADY_CONNECTED",
	ReasonBackedOut:               "MQRC_BACKED_OUT",
	ReasonConnectionBroken:        "MQRC_CONNECTION_BROKEN",
	ReasonDataLengthError:         "MQRC_DATA_LENGTH_ERROR",
	ReasonExpiryError:             "MQRC_EXPIRY_ERROR",
	ReasonFeedbackError:           "MQRC_FEEDBACK_ERROR",
	ReasonGetInhibited:            "MQRC_GET_INHIBITED",
	ReasonHandleNotAvailable:      "MQRC_HANDLE_NOT_AVAILABLE",
	ReasonHconnError:              "MQRC_HCONN_ERROR",
	ReasonHobjError:               "MQRC_HOBJ_ERROR",
	ReasonSyncpointLimitReached:   "MQRC_SYNCPOINT_LIMIT_REACHED",
	ReasonMaxConnsLimitReached:    "MQRC_MAX_CONNS_LIMIT_REACHED",
	ReasonMDError:                 "MQRC_MD_ERROR",
	ReasonMissingReplyToQ:         "MQRC_MISSING_REPLY_TO_Q",
	ReasonMsgTypeError:            "MQRC_MSG_TYPE_ERROR",
	ReasonMsgTooBigForQ:           "MQRC_MSG_TOO_BIG_FOR_Q",
	ReasonMsgTooBigForQMgr:        "MQRC_MSG_TOO_BIG_FOR_Q_MGR",
	ReasonNoMsgAvailable:          "MQRC_NO_MSG_AVAILABLE",
	ReasonNotAuthorized:           "MQRC_NOT_AUTHORIZED",
	ReasonNotOpenForBrowse:        "MQRC_NOT_OPEN_FOR_BROWSE",
	ReasonNotOpenForInput:         "MQRC_NOT_OPEN_FOR_INPUT",
	ReasonNotOpenForInquire:       "MQRC_NOT_OPEN_FOR_INQUIRE",
	ReasonNotOpenForOutput:        "MQRC_NOT_OPEN_FOR_OUTPUT",
	ReasonObjectChanged:           "MQRC_OBJECT_CHANGED",
	ReasonObjectInUse:             "MQRC_OBJECT_IN_USE",
	ReasonOptionNotValidForType:   "MQRC_OPTION_NOT_VALID_FOR_TYPE",
	ReasonOptionsError:            "MQRC_OPTIONS_ERROR",
	ReasonPersistenceError:        "MQRC_PERSISTENCE_ERROR",
	ReasonPersistentNotAllowed:    "MQRC_PERSISTENT_NOT_ALLOWED",
	ReasonPriorityExceedsMaximum:  "MQRC_PRIORITY_EXCEEDS_MAXIMUM",
	ReasonPriorityError:           "MQRC_PRIORITY_ERROR",
	ReasonPutInhibited:            "MQRC_PUT_INHIBITED",
	ReasonQDeleted:                "MQRC_Q_DELETED",
	ReasonQFull:                   "MQRC_Q_FULL",
	ReasonQSpaceNotAvailable:      "MQRC_Q_SPACE_NOT_AVAILABLE",
	ReasonQMgrNameError:           "MQRC_Q_MGR_NAME_ERROR",
	ReasonQMgrNotAvailable:        "MQRC_Q_MGR_NOT_AVAILABLE",
	ReasonReportOptionsError:      "MQRC_REPORT_OPTIONS_ERROR",
	ReasonSecurityError:           "MQRC_SECURITY_ERROR",
	ReasonTokenTimestampNotValid:  "MQRC_TOKEN_TIMESTAMP_NOT_VALID",
	ReasonStorageNotAvailable:     "MQRC_STORAGE_NOT_AVAILABLE",
	ReasonTruncatedMsgAccepted:    "MQRC_TRUNCATED_MSG_ACCEPTED",
	ReasonTruncatedMsgFailed:      "MQRC_TRUNCATED_MSG_FAILED",
	ReasonUnknownAliasBaseQ:       "MQRC_UNKNOWN_ALIAS_BASE_Q",
	ReasonUnknownObjectName:       "MQRC_UNKNOWN_OBJECT_NAME",
	ReasonUnknownRemoteQMgr:       "MQRC_UNKNOWN_REMOTE_Q_MGR",
	ReasonNotOpenForSetAll:        "MQRC_NOT_OPEN_FOR_SET_ALL",
	ReasonNotOpenForSetIdent:      "MQRC_NOT_OPEN_FOR_SET_IDENT",
	ReasonObjectDamaged:           "MQRC_OBJECT_DAMAGED",
	ReasonResourceProblem:         "MQRC_RESOURCE_PROBLEM",
	ReasonUnknownReportOption:     "MQRC_UNKNOWN_REPORT_OPTION",
	ReasonFormatError:             "MQRC_FORMAT_ERROR",
	ReasonSourceCCSIDError:        "MQRC_SOURCE_CCSID_ERROR",
	ReasonNotConverted:            "MQRC_NOT_CONVERTED",
	ReasonConvertedMsgTooBig:      "MQRC_CONVERTED_MSG_TOO_BIG",
	ReasonHeaderError:             "MQRC_HEADER_ERROR",
	ReasonObjectNameError:         "MQRC_OBJECT_NAME_ERROR",
	ReasonQMgrQuiescing:           "MQRC_Q_MGR_QUIESCING",
	ReasonQMgrStopping:            "MQRC_Q_MGR_STOPPING",
	ReasonClusterResolutionError:  "MQRC_CLUSTER_RESOLUTION_ERROR",
	ReasonConvertedStringTooBig:   "MQRC_CONVERTED_STRING_TOO_BIG",
	ReasonStorageMediumFull:       "MQRC_STORAGE_MEDIUM_FULL",
	ReasonUnexpectedError:         "MQRC_UNEXPECTED_ERROR",
	ReasonUnknownXmitQ:            "MQRC_UNKNOWN_XMIT_Q",
	ReasonConnectionQuiescing:     "MQRC_CONNECTION_QUIESCING",
	ReasonConnectionStopping:      "MQRC_CONNECTION_STOPPING",
	ReasonMsgTooBigForChannel:     "MQRC_MSG_TOO_BIG_FOR_CHANNEL",
	ReasonCallInProgress:          "MQRC_CALL_IN_PROGRESS",
	ReasonMsgFlagsError:           "MQRC_MSG_FLAGS_ERROR",
	ReasonOriginalLengthError:     "MQRC_ORIGINAL_LENGTH_ERROR",
	ReasonWrongMDVersion:          "MQRC_WRONG_MD_VERSION",
	ReasonFunctionNotSupported:    "MQRC_FUNCTION_NOT_SUPPORTED",
	ReasonRFHError:                "MQRC_RFH_ERROR",
	ReasonBackoutThresholdReached: "MQRC_BACKOUT_THRESHOLD_REACHED",
	ReasonKeyRepositoryError:      "MQRC_KEY_REPOSITORY_ERROR",
	ReasonSSLAlreadyInitialized:   "MQRC_SSL_ALREADY_INITIALIZED",
	ReasonSSLInitializationError:  "MQRC_SSL_INITIALIZATION_ERROR",
	ReasonSSLPeerNameMismatch:     "MQRC_SSL_PEER_NAME_MISMATCH",
	ReasonUnsupportedCipherSuite:  "MQRC_UNSUPPORTED_CIPHER_SUITE",
	ReasonRFHFormatError:          "MQRC_RFH_FORMAT_ERROR",
	ReasonTopicStringError:        "MQRC_TOPIC_STRING_ERROR",
	ReasonNoSubscription:          "MQRC_NO_SUBSCRIPTION",
	ReasonSubscriptionInUse:       "MQRC_SUBSCRIPTION_IN_USE",
	ReasonSubAlreadyExists:        "MQRC_SUB_ALREADY_EXISTS",
	ReasonPropertyNameError:       "MQRC_PROPERTY_NAME_ERROR",
	ReasonSelectorSyntaxError:     "MQRC_SELECTOR_SYNTAX_ERROR",
	ReasonHconnAsyncActive:        "MQRC_HCONN_ASYNC_ACTIVE",
	ReasonPublicationFailure:      "MQRC_PUBLICATION_FAILURE",
	ReasonPropertyNameLengthErr:   "MQRC_PROPERTY_NAME_LENGTH_ERR",
	ReasonRFHRestrictedFormatErr:  "MQRC_RFH_RESTRICTED_FORMAT_ERR",
	ReasonChannelNotAvailable:     "MQRC_CHANNEL_NOT_AVAILABLE",
	ReasonHostNotAvailable:        "MQRC_HOST_NOT_AVAILABLE",
	ReasonChannelConfigError:      "MQRC_CHANNEL_CONFIG_ERROR",
	ReasonUnknownChannelName:      "MQRC_UNKNOWN_CHANNEL_NAME",
	ReasonStandbyQMgr:             "MQRC_STANDBY_Q_MGR",
	ReasonReconnectIncompatible:   "MQRC_RECONNECT_INCOMPATIBLE",
	ReasonReconnectFailed:         "MQRC_RECONNECT_FAILED",
	ReasonCallInterrupted:         "MQRC_CALL_INTERRUPTED",
	ReasonReconnectTimedOut:       "MQRC_RECONNECT_TIMED_OUT",
	ReasonCCDTURLError:            "MQRC_CCDT_URL_ERROR",
}

// String returns the number and, where it is known, IBM's name: "2053 MQRC_Q_FULL".
func (r Reason) String() string {
	if name, ok := reasonNames[r]; ok {
		return strconv.Itoa(int(r)) + " " + name
	}
	return strconv.Itoa(int(r))
}
