-- ARGV is the keys' prefix, an operation's name, its arguments as JSON, and any texts that it stores unparsed.

-- WAIT waits only for its own connection's writes, and an operation that is repeated may make none.
function operations.touch()
  call('SET', TOUCHED, now)
end

-- Out of memory, Redis refuses a script only at its first write. So it takes no new job, but ends those it has.
-- A replica refuses this write too, which is how a process learns at once that the primary has moved.
if ARGV[2] ~= 'submit' then call('DEL', TOUCHED) end

local texts = {}
for i = 4, #ARGV do texts[i - 3] = ARGV[i] end
return operations[ARGV[2]](cjson.decode(ARGV[3]), texts)
