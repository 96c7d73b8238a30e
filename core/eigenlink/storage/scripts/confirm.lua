#!lua flags=allow-oom
-- Writes that leave the hash KEYS[1] as it was, for WAIT to wait on. They go to the replicas, and
-- not to disk. The hash need not be a site's, so nothing comes before this script.
redis.set_repl(redis.REPL_REPLICA)
redis.call('HSET', KEYS[1], '', '')
return redis.call('HDEL', KEYS[1], '')
