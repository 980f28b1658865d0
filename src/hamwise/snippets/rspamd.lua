-- Makes hamwise the statistical part of rspamd: add to /etc/rspamd/rspamd.local.lua
do
  local logger = require "rspamd_logger"
  local tcp = require "rspamd_tcp"

  local HOST, PORT = "127.0.0.1", 7830
  local TIMEOUT = 5 -- seconds; rspamd gives a whole scan 8
  -- The first two are the scores of BAYES_SPAM and BAYES_HAM.
  local SCORES = { HAMWISE_SPAM = 5.1, HAMWISE_HAM = -3.0, HAMWISE_UNSURE = 0, HAMWISE_ERROR = 0 }

  -- Mail with one recipient is judged by that user's model, and other mail by the site's.
  local function user_of(task)
    local recipients = task:get_recipients("smtp") or {}
    local address = #recipients == 1 and recipients[1].addr or ""
    return address:find("%c") and "" or address
  end

  local function ask_hamwise(task)
    local function answered(failure, reply)
      local verdict = not failure and tostring(reply):match("\r\n\r\n(%l+);")
      if not verdict then
        logger.errx(task, "no verdict from hamwise: %s", failure or tostring(reply))
      end
      task:insert_result("HAMWISE_" .. (verdict or "error"):upper(), 1.0)
    end

    if task:get_user() then -- an authenticated sender
      return
    end
    local message = task:get_content()
    local request = "REPORT SPAMC/1.2\r\nUser: %s\r\nContent-length: %d\r\n\r\n"
    tcp.request({
      task = task,
      host = HOST,
      port = PORT,
      timeout = TIMEOUT,
      data = { request:format(user_of(task), #message), message },
      callback = answered,
    })
  end

  local check = rspamd_config:register_symbol({ name = "HAMWISE", type = "callback", callback = ask_hamwise })
  for name, score in pairs(SCORES) do
    rspamd_config:register_symbol({ name = name, type = "virtual", parent = check, score = score, group = "hamwise" })
  end
end
