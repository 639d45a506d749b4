-- For wrk. Arguments: the size of a batch (0 for the single route), "visitors" or "-", a name for this run.
local size, visitors, fixed, run, sent = 0, false, nil, "", 0

local function item()
  sent = sent + 1
  return visitors and string.format('{"visitor":"%s-%d"}', run, sent) or "{}"
end

local function build()
  if size == 0 then return wrk.format("POST", nil, nil, item()) end
  local items = {}
  for index = 1, size do items[index] = item() end
  return wrk.format("POST", nil, nil, '{"requests":[' .. table.concat(items, ",") .. "]}")
end

function init(arguments)
  size, visitors, run = tonumber(arguments[1]), arguments[2] == "visitors", arguments[3]
  fixed = not visitors and build()
end

function request()
  return fixed or build()
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  io.write(string.format("\n%d %d %d %d\n", summary.requests, summary.duration, latency:percentile(99), failed))
end
