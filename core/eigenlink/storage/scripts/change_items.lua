#!lua
-- uses: catalogue changes
return change_items(ARGV[1])
