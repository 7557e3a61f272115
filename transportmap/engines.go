package transportmap

// maxEngines is far beyond what helps: each engine has a log of its own to sync.
const maxEngines = 64

// Engines returns how many messaging engines hold the queues.
func (t *Table) Engines() int { return t.engines }

func (c *compiler) compileEngines() {
	n := c.settings.Engines
	if n < 0 || n > maxEngines {
		c.fail(Path{"engines"}, "engines is %d; it must be 1 to %d", n, maxEngines)
	}
	c.table.engines = max(n, 1)
}

// checkPlacement checks that a queue's messages have one place to be.
func (c *compiler) checkPlacement(path Path, q Queue) {
	switch {
	case q.Engine < 0 || q.Engine > c.table.engines:
		c.fail(path.to("engine"), "engine is %d; with engines: %d it must be 1 to %[2]d", q.Engine, c.table.engines)
	case q.Partitioned && q.Engine != 0:
		c.fail(path.to("engine"), "a partitioned queue is on every engine, so it cannot choose one")
	case q.MQQueuePoint != "" && (q.Partitioned || q.Engine != 0):
		c.fail(path.to("mq_queue_point"), "a queue whose messages are on MQ cannot be partitioned or choose an engine")
	case q.Partitioned && q.Transactional:
		c.fail(path.to("partitioned"), "a transactional queue keeps one order of commits, so it cannot be partitioned")
	}
}
