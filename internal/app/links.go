package app

import (
	"maps"
	"slices"

	"github.com/mqgateway/mqgateway/bridge"
	"github.com/mqgateway/mqgateway/internal/config"
)

// links returns a configuration's links as the bridge takes them, by name.
func links(c *config.Config) []bridge.Link {
	var all []bridge.Link
	for _, name := range slices.Sorted(maps.Keys(c.Links)) {
		l := c.Links[name]
		all = append(all, bridge.Link{
			Name: name, Driver: l.Driver, Addresses: l.Addresses, QueueManager: l.QueueManager, Channel: l.Channel,
			User: l.User, Password: l.Password.Reveal(), TLS: (*bridge.TLS)(l.TLS),
			CCDT: l.CCDT, Bindings: l.Bindings, Token: l.Token.Reveal(),
			CredentialsFile: l.CredentialsFile, VirtualHost: l.VirtualHost, HeartBeat: l.HeartBeat,
			SyncQueue: l.SyncQueue, ReturnQueueShared: l.ReturnQueueShared, ReplyRetention: l.ReplyRetention,
			Connections: l.Connections,
			BatchSize:   l.BatchSize, CallTimeout: l.CallTimeout, MaxOpenQueues: l.MaxOpenQueues, MaxMessageSize: l.MaxMessageSize,
		})
	}
	return all
}
