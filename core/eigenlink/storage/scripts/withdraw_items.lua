#!lua flags=allow-oom
-- uses: catalogue changes
-- For changes that only take something out of lists, which must work while Redis is full.
return change_items(ARGV[1])
