#!lua flags=allow-oom
-- A write that changes nothing, for WAIT to wait on. It goes to the replicas, and not to disk.
redis.set_repl(redis.REPL_REPLICA)
return call('HINCRBY', meta, 'sequence', 0)
