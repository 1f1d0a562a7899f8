"""Has the store's script fail at any key that its caller did not declare, as some managed services do."""

import hashlib

from hdflow.store import script

PLAIN_CALL = "local call = redis.call\n"
STRICT_CALL = """
local declared, keyless = {}, {TIME = true, PUBLISH = true}
for _, key in ipairs(KEYS) do declared[key] = true end
local function call(command, ...)
  for _, key in ipairs(command == 'DEL' and {...} or keyless[command] and {} or {(...)}) do
    if not declared[key] then error(command .. ' on the undeclared key ' .. key) end
  end
  return redis.call(command, ...)
end
"""


def require_declared_keys(monkeypatch):
    assert PLAIN_CALL in script.SOURCE
    source = script.SOURCE.replace(PLAIN_CALL, STRICT_CALL)
    monkeypatch.setattr(script, "SOURCE", source)
    monkeypatch.setattr(script, "SHA", hashlib.sha1(source.encode()).hexdigest())
