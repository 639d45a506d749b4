-- For wrk. Arguments: the size of a batch (0 for the single route), "visitors", "contexts" or "-", a name for this run.
local size, kind, fixed, run, sent = 0, "-", nil, "", 0
local CONTEXT = '{"context":{"device":"d%d","returning":%s,"country":"c%d","source":"s%d","basket":%.2f}}'

local function item()
  sent = sent + 1
  if kind == "contexts" then
    return string.format(CONTEXT, sent % 3, tostring(sent % 2 == 0), sent % 7, sent % 5, sent % 101 * 1.37)
  end
  return kind == "visitors" and string.format('{"visitor":"%s-%d"}', run, sent) or "{}"
end

local function build()
  if size == 0 then return wrk.format("POST", nil, nil, item()) end
  local items = {}
  for index = 1, size do items[index] = item() end
  return wrk.format("POST", nil, nil, '{"requests":[' .. table.concat(items, ",") .. "]}")
end

function init(arguments)
  size, kind, run = tonumber(arguments[1]), arguments[2], arguments[3]
  fixed = kind == "-" and build()
end

function request()
  return fixed or build()
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  io.write(string.format("\n%d %d %d %d\n", summary.requests, summary.duration, latency:percentile(99), failed))
end
