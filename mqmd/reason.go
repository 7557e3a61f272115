package mqmd

import "strconv"

// Reason is an MQ reason code.
type Reason int32

// The reason codes that a messaging application meets (MQRC_*).
const (
	ReasonAliasBaseQTypeError     Reason = 2001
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
	ReasonUnknownObjectQMgr       Reason = 2086
	ReasonUnknownRemoteQMgr       Reason = 2087
	ReasonXmitQTypeError          Reason = 2091
	ReasonXmitQUsageError         Reason = 2092
	ReasonNotOpenForSetAll        Reason = 2095
	ReasonNotOpenForSetIdent      Reason = 2096
	ReasonObjectDamaged           Reason = 2101
	ReasonResourceProblem         Reason = 2102
	ReasonUnknownReportOption     Reason = 2104
	ReasonCODNotValidForXCFQ      Reason = 2106
	ReasonFormatError             Reason = 2110
	ReasonSourceCCSIDError        Reason = 2111
	ReasonSourceIntegerEncError   Reason = 2112
	ReasonNotConverted            Reason = 2119
	ReasonConvertedMsgTooBig      Reason = 2120
	ReasonDHError                 Reason = 2135
	ReasonDLHError                Reason = 2141
	ReasonHeaderError             Reason = 2142
	ReasonIIHError                Reason = 2148
	ReasonPCFError                Reason = 2149
	ReasonDBCSError               Reason = 2150
	ReasonObjectNameError         Reason = 2152
	ReasonObjectQMgrNameError     Reason = 2153
	ReasonQMgrQuiescing           Reason = 2161
	ReasonQMgrStopping            Reason = 2162
	ReasonRemoteQNameError        Reason = 2184
	ReasonInconsistentPersistence Reason = 2185
	ReasonClusterResolutionError  Reason = 2189
	ReasonConvertedStringTooBig   Reason = 2190
	ReasonTMCError                Reason = 2191
	ReasonStorageMediumFull       Reason = 2192
	ReasonUnexpectedError         Reason = 2195
	ReasonUnknownXmitQ            Reason = 2196
	ReasonUnknownDefXmitQ         Reason = 2197
	ReasonDefXmitQTypeError       Reason = 2198
	ReasonDefXmitQUsageError      Reason = 2199
	ReasonConnectionQuiescing     Reason = 2202
	ReasonConnectionStopping      Reason = 2203
	ReasonMsgIDError              Reason = 2206
	ReasonCorrelIDError           Reason = 2207
	ReasonMsgTooBigForChannel     Reason = 2218
	ReasonCallInProgress          Reason = 2219
	ReasonRMHError                Reason = 2220
	ReasonRFHHeaderFieldError     Reason = 2228
	ReasonCFHError                Reason = 2235
	ReasonCFILError               Reason = 2236
	ReasonCFINError               Reason = 2237
	ReasonCFSLError               Reason = 2238
	ReasonCFSTError               Reason = 2239
	ReasonIncompleteGroup         Reason = 2241
	ReasonIncompleteMsg           Reason = 2242
	ReasonInconsistentUOW         Reason = 2245
	ReasonMDEError                Reason = 2248
	ReasonMsgFlagsError           Reason = 2249
	ReasonMsgSeqNumberError       Reason = 2250
	ReasonOffsetError             Reason = 2251
	ReasonOriginalLengthError     Reason = 2252
	ReasonSegmentLengthZero       Reason = 2253
	ReasonWrongMDVersion          Reason = 2257
	ReasonGroupIDError            Reason = 2258
	ReasonXQHError                Reason = 2260
	ReasonTMError                 Reason = 2265
	ReasonFunctionNotSupported    Reason = 2298
	ReasonCodedCharSetIDError     Reason = 2330
	ReasonMissingWIH              Reason = 2332
	ReasonWIHError                Reason = 2333
	ReasonRFHError                Reason = 2334
	ReasonRFHStringError          Reason = 2335
	ReasonRFHCommandError         Reason = 2336
	ReasonRFHParmError            Reason = 2337
	ReasonRFHDuplicateParm        Reason = 2338
	ReasonRFHParmMissing          Reason = 2339
	ReasonBackoutThresholdReached Reason = 2362
	ReasonSegmentsNotSupported    Reason = 2365
	ReasonKeyRepositoryError      Reason = 2381
	ReasonSSLAlreadyInitialized   Reason = 2391
	ReasonSSLInitializationError  Reason = 2393
	ReasonCFBSError               Reason = 2395
	ReasonSSLPeerNameMismatch     Reason = 2398
	ReasonUnsupportedCipherSuite  Reason = 2400
	ReasonCFIFError               Reason = 2414
	ReasonCFSFError               Reason = 2415
	ReasonCFGRError               Reason = 2416
	ReasonMsgNotAllowedInGroup    Reason = 2417
	ReasonEPHError                Reason = 2420
	ReasonRFHFormatError          Reason = 2421
	ReasonCFBFError               Reason = 2422
	ReasonTopicStringError        Reason = 2425
	ReasonNoSubscription          Reason = 2428
	ReasonSubscriptionInUse       Reason = 2429
	ReasonSubAlreadyExists        Reason = 2432
	ReasonPropertyNameError       Reason = 2442
	ReasonSegmentationNotAllowed  Reason = 2443
	ReasonSelectorSyntaxError     Reason = 2459
	ReasonPropNumberFormatError   Reason = 2472
	ReasonPropertyTypeError       Reason = 2473
	ReasonPropertiesTooBig        Reason = 2478
	ReasonUnsupportedProperty     Reason = 2490
	ReasonMixedContentNotAllowed  Reason = 2498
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
	ReasonContentError            Reason = 2554
	ReasonReconnectTimedOut       Reason = 2556
	ReasonCCDTURLError            Reason = 2600
)

var reasonNames = map[Reason]string{
	ReasonAliasBaseQTypeError:     "MQRC_ALIAS_BASE_Q_TYPE_ERROR",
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
	ReasonUnknownObjectQMgr:       "MQRC_UNKNOWN_OBJECT_Q_MGR",
	ReasonUnknownRemoteQMgr:       "MQRC_UNKNOWN_REMOTE_Q_MGR",
	ReasonXmitQTypeError:          "MQRC_XMIT_Q_TYPE_ERROR",
	ReasonXmitQUsageError:         "MQRC_XMIT_Q_USAGE_ERROR",
	ReasonNotOpenForSetAll:        "MQRC_NOT_OPEN_FOR_SET_ALL",
	ReasonNotOpenForSetIdent:      "MQRC_NOT_OPEN_FOR_SET_IDENT",
	ReasonObjectDamaged:           "MQRC_OBJECT_DAMAGED",
	ReasonResourceProblem:         "MQRC_RESOURCE_PROBLEM",
	ReasonUnknownReportOption:     "MQRC_UNKNOWN_REPORT_OPTION",
	ReasonCODNotValidForXCFQ:      "MQRC_COD_NOT_VALID_FOR_XCF_Q",
	ReasonFormatError:             "MQRC_FORMAT_ERROR",
	ReasonSourceCCSIDError:        "MQRC_SOURCE_CCSID_ERROR",
	ReasonSourceIntegerEncError:   "MQRC_SOURCE_INTEGER_ENC_ERROR",
	ReasonNotConverted:            "MQRC_NOT_CONVERTED",
	ReasonConvertedMsgTooBig:      "MQRC_CONVERTED_MSG_TOO_BIG",
	ReasonDHError:                 "MQRC_DH_ERROR",
	ReasonDLHError:                "MQRC_DLH_ERROR",
	ReasonHeaderError:             "MQRC_HEADER_ERROR",
	ReasonIIHError:                "MQRC_IIH_ERROR",
	ReasonPCFError:                "MQRC_PCF_ERROR",
	ReasonDBCSError:               "MQRC_DBCS_ERROR",
	ReasonObjectNameError:         "MQRC_OBJECT_NAME_ERROR",
	ReasonObjectQMgrNameError:     "MQRC_OBJECT_Q_MGR_NAME_ERROR",
	ReasonQMgrQuiescing:           "MQRC_Q_MGR_QUIESCING",
	ReasonQMgrStopping:            "MQRC_Q_MGR_STOPPING",
	ReasonRemoteQNameError:        "MQRC_REMOTE_Q_NAME_ERROR",
	ReasonInconsistentPersistence: "MQRC_INCONSISTENT_PERSISTENCE",
	ReasonClusterResolutionError:  "MQRC_CLUSTER_RESOLUTION_ERROR",
	ReasonConvertedStringTooBig:   "MQRC_CONVERTED_STRING_TOO_BIG",
	ReasonTMCError:                "MQRC_TMC_ERROR",
	ReasonStorageMediumFull:       "MQRC_STORAGE_MEDIUM_FULL",
	ReasonUnexpectedError:         "MQRC_UNEXPECTED_ERROR",
	ReasonUnknownXmitQ:            "MQRC_UNKNOWN_XMIT_Q",
	ReasonUnknownDefXmitQ:         "MQRC_UNKNOWN_DEF_XMIT_Q",
	ReasonDefXmitQTypeError:       "MQRC_DEF_XMIT_Q_TYPE_ERROR",
	ReasonDefXmitQUsageError:      "MQRC_DEF_XMIT_Q_USAGE_ERROR",
	ReasonConnectionQuiescing:     "MQRC_CONNECTION_QUIESCING",
	ReasonConnectionStopping:      "MQRC_CONNECTION_STOPPING",
	ReasonMsgIDError:              "MQRC_MSG_ID_ERROR",
	ReasonCorrelIDError:           "MQRC_CORREL_ID_ERROR",
	ReasonMsgTooBigForChannel:     "MQRC_MSG_TOO_BIG_FOR_CHANNEL",
	ReasonCallInProgress:          "MQRC_CALL_IN_PROGRESS",
	ReasonRMHError:                "MQRC_RMH_ERROR",
	ReasonRFHHeaderFieldError:     "MQRC_RFH_HEADER_FIELD_ERROR",
	ReasonCFHError:                "MQRC_CFH_ERROR",
	ReasonCFILError:               "MQRC_CFIL_ERROR",
	ReasonCFINError:               "MQRC_CFIN_ERROR",
	ReasonCFSLError:               "MQRC_CFSL_ERROR",
	ReasonCFSTError:               "MQRC_CFST_ERROR",
	ReasonIncompleteGroup:         "MQRC_INCOMPLETE_GROUP",
	ReasonIncompleteMsg:           "MQRC_INCOMPLETE_MSG",
	ReasonInconsistentUOW:         "MQRC_INCONSISTENT_UOW",
	ReasonMDEError:                "MQRC_MDE_ERROR",
	ReasonMsgFlagsError:           "MQRC_MSG_FLAGS_ERROR",
	ReasonMsgSeqNumberError:       "MQRC_MSG_SEQ_NUMBER_ERROR",
	ReasonOffsetError:             "MQRC_OFFSET_ERROR",
	ReasonOriginalLengthError:     "MQRC_ORIGINAL_LENGTH_ERROR",
	ReasonSegmentLengthZero:       "MQRC_SEGMENT_LENGTH_ZERO",
	ReasonWrongMDVersion:          "MQRC_WRONG_MD_VERSION",
	ReasonGroupIDError:            "MQRC_GROUP_ID_ERROR",
	ReasonXQHError:                "MQRC_XQH_ERROR",
	ReasonTMError:                 "MQRC_TM_ERROR",
	ReasonFunctionNotSupported:    "MQRC_FUNCTION_NOT_SUPPORTED",
	ReasonCodedCharSetIDError:     "MQRC_CODED_CHAR_SET_ID_ERROR",
	ReasonMissingWIH:              "MQRC_MISSING_WIH", //nolint:misspell // IBM's name
	ReasonWIHError:                "MQRC_WIH_ERROR",   //nolint:misspell // IBM's name
	ReasonRFHError:                "MQRC_RFH_ERROR",
	ReasonRFHStringError:          "MQRC_RFH_STRING_ERROR",
	ReasonRFHCommandError:         "MQRC_RFH_COMMAND_ERROR",
	ReasonRFHParmError:            "MQRC_RFH_PARM_ERROR",
	ReasonRFHDuplicateParm:        "MQRC_RFH_DUPLICATE_PARM",
	ReasonRFHParmMissing:          "MQRC_RFH_PARM_MISSING",
	ReasonBackoutThresholdReached: "MQRC_BACKOUT_THRESHOLD_REACHED",
	ReasonSegmentsNotSupported:    "MQRC_SEGMENTS_NOT_SUPPORTED",
	ReasonKeyRepositoryError:      "MQRC_KEY_REPOSITORY_ERROR",
	ReasonSSLAlreadyInitialized:   "MQRC_SSL_ALREADY_INITIALIZED",
	ReasonSSLInitializationError:  "MQRC_SSL_INITIALIZATION_ERROR",
	ReasonCFBSError:               "MQRC_CFBS_ERROR",
	ReasonSSLPeerNameMismatch:     "MQRC_SSL_PEER_NAME_MISMATCH",
	ReasonUnsupportedCipherSuite:  "MQRC_UNSUPPORTED_CIPHER_SUITE",
	ReasonCFIFError:               "MQRC_CFIF_ERROR",
	ReasonCFSFError:               "MQRC_CFSF_ERROR",
	ReasonCFGRError:               "MQRC_CFGR_ERROR",
	ReasonMsgNotAllowedInGroup:    "MQRC_MSG_NOT_ALLOWED_IN_GROUP",
	ReasonEPHError:                "MQRC_EPH_ERROR",
	ReasonRFHFormatError:          "MQRC_RFH_FORMAT_ERROR",
	ReasonCFBFError:               "MQRC_CFBF_ERROR",
	ReasonTopicStringError:        "MQRC_TOPIC_STRING_ERROR",
	ReasonNoSubscription:          "MQRC_NO_SUBSCRIPTION",
	ReasonSubscriptionInUse:       "MQRC_SUBSCRIPTION_IN_USE",
	ReasonSubAlreadyExists:        "MQRC_SUB_ALREADY_EXISTS",
	ReasonPropertyNameError:       "MQRC_PROPERTY_NAME_ERROR",
	ReasonSegmentationNotAllowed:  "MQRC_SEGMENTATION_NOT_ALLOWED",
	ReasonSelectorSyntaxError:     "MQRC_SELECTOR_SYNTAX_ERROR",
	ReasonPropNumberFormatError:   "MQRC_PROP_NUMBER_FORMAT_ERROR",
	ReasonPropertyTypeError:       "MQRC_PROPERTY_TYPE_ERROR",
	ReasonPropertiesTooBig:        "MQRC_PROPERTIES_TOO_BIG",
	ReasonUnsupportedProperty:     "MQRC_UNSUPPORTED_PROPERTY",
	ReasonMixedContentNotAllowed:  "MQRC_MIXED_CONTENT_NOT_ALLOWED",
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
	ReasonContentError:            "MQRC_CONTENT_ERROR",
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
