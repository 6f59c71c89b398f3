cases:
  - name: repeats a failed call until it succeeds, or up to attempts
    rule: { retry: { attempts: 3, backoff: 100ms } }
    steps:
      - do: run
        repeatable: true
        tries: [{ fails: error }, { value: second }]
        expect: { outcome: real, value: second, triesAt: [0, { $min: 0, $max: 100 }] }
      - do: run
        repeatable: true
        tries: &failing [{ fails: error }]
        fallback: { value: spare }
        expect: { outcome: error, tries: 3, fallbacksRun: 1 }

  - name: repeats only a call that the code declares repeatable
    rule: { retry: { attempts: 3 } }
    steps:
      - { do: run, tries: *failing, expect: { tries: 1 } }
      - { do: run, repeatable: false, tries: *failing, expect: { tries: 1 } }

  - name: takes a retry in the code's own rule for that declaration
    code: { rule: { retry: { attempts: 2 } } }
    rule: { retry: { attempts: 4 } }
    steps:
      - { do: run, tries: *failing, expect: { tries: 4 } }
      - { do: run, repeatable: false, tries: *failing, expect: { tries: 1 } }

  - name: repeats nothing when the rule has no retry
    steps:
      - { do: run, repeatable: true, tries: *failing, expect: { tries: 1 } }

  # Nine waits of up to 1, 2, 4 … 256 ms.
  - name: doubles the longest wait at each retry
    rule: { retry: { attempts: 10, backoff: 1ms, maxBackoff: 1m } }
    steps:
      - { do: run, repeatable: true, tries: *failing, expect: { tries: 10, decidedAt: { $min: 12, $max: 520 } } }

  - name: waits a random part of the back-off, which stops at maxBackoff
    rule: { retry: { attempts: 10, backoff: 1s, maxBackoff: 1s } }
    steps:
      - { do: run, repeatable: true, tries: *failing, expect: { tries: 10, decidedAt: { $min: 500, $max: 8500 } } }

  # Ten retries are saved up, however many calls went well. The 100 failures then earn 10 more.
  - name: keeps retries within the budget
    rule: { retry: { attempts: 2, backoff: 1ms, budget: 10% } }
    steps:
      - { do: run, times: 100 }
      - do: run
        repeatable: true
        tries: *failing
        times: 100
        everyMs: 10
        expect: { tries: 2 }
        matches: { $min: 19, $max: 20 }

  - name: keeps the spent budget through an edit
    rule: { retry: { attempts: 2, backoff: 1ms, budget: 1% } }
    steps:
      - { do: run, repeatable: true, tries: *failing, times: 10, everyMs: 10, expect: { tries: 2 } }
      - { do: apply, rule: { retry: { attempts: 3, backoff: 1ms, budget: 1% } } }
      - { do: run, repeatable: true, tries: *failing, expect: { tries: 1 } }

  - name: adds Retry-After to the wait, and gives up if that is over maxBackoff
    rule: { retry: { attempts: 2, backoff: 100ms, maxBackoff: 2s } }
    steps:
      - do: run
        repeatable: true
        tries: [{ fails: http, status: 503, headers: { retry-after: '2' } }, {}]
        expect: { outcome: real, triesAt: [0, { $min: 2000, $max: 2100 }] }
      - do: run
        repeatable: true
        tries: [{ fails: http, status: 503, headers: { retry-after: '3' } }, {}]
        expect: { outcome: error, tries: 1, decidedAt: 0 }

  - name: reads a Retry-After that is a date
    rule: { retry: { attempts: 2, backoff: 100ms, maxBackoff: 10s } }
    steps:
      - do: run
        repeatable: true
        tries: [{ fails: http, status: 429, headers: { retry-after: 'Tue, 01 Jan 2030 00:00:05 GMT' } }, {}]
        expect: { outcome: real, triesAt: [0, { $min: 5000, $max: 5100 }] }

  - name: does not repeat a caller's 4xx, except 408 and 429
    rule: { retry: { attempts: 2 } }
    steps:
      - { do: run, repeatable: true, tries: [{ fails: http, status: 400 }], expect: { outcome: error, tries: 1 } }
      - { do: run, repeatable: true, tries: [{ fails: http, status: 404 }], expect: { tries: 1 } }
      - { do: run, repeatable: true, tries: [{ fails: http, status: 408 }], expect: { tries: 2 } }
      - { do: run, repeatable: true, tries: [{ fails: http, status: 429 }], expect: { tries: 2 } }
      - { do: run, repeatable: true, tries: [{ fails: http, status: 500 }], expect: { tries: 2 } }

  - name: does not repeat what Spillway refused further down, but does repeat its timeout
    rule: { retry: { attempts: 2 } }
    steps:
      - do: run
        repeatable: true
        tries: [{ fails: http, status: 429, headers: { spillway-reason: limited } }]
        expect: { outcome: error, tries: 1 }
      - do: run
        repeatable: true
        tries: [{ fails: http, status: 503, headers: { spillway-reason: degraded } }]
        expect: { tries: 1 }
      - { do: run, repeatable: true, tries: [{ fails: refused }], expect: { tries: 1 } }
      - do: run
        repeatable: true
        tries: [{ fails: http, status: 504, headers: { spillway-reason: timeout } }]
        expect: { tries: 2 }

  - name: does not repeat a business error or its own refusal
    rule: { retry: { attempts: 3 } }
    steps:
      - { do: run, repeatable: true, tries: [{ fails: business }], expect: { outcome: business, tries: 1 } }
      - { do: apply, percent: 100 }
      - { do: run, repeatable: true, expect: { outcome: degraded, tries: 0, decidedAt: 0 } }

  - name: asks the switch again, and falls back for the failure that came before
    rule: { retry: { attempts: 3 } }
    steps:
      - { do: run, repeatable: true, tries: [{ afterMs: 100, fails: error }], expect: { outcome: error, tries: 1 } }
      - { at: 50, do: apply, percent: 100 }

  - name: stops waiting when its caller cancels
    rule: { retry: { attempts: 2 } }
    steps:
      - do: run
        id: a
        repeatable: true
        tries: [{ fails: http, status: 503, headers: { retry-after: '1' } }]
        expect: { outcome: cancelled, tries: 1, decidedAt: 500 }
      - { at: 500, do: cancel, id: a }

  - name: gives each try its own timeout
    rule: { timeout: 100ms, retry: { attempts: 2, backoff: 10ms } }
    steps:
      - do: run
        repeatable: true
        tries: [{ hangs: true }, { afterMs: 90 }]
        expect: { outcome: real, tries: 2, decidedAt: { $min: 190, $max: 200 } }

  - name: spends from the limits at each try
    rule: { limits: [{ rate: 2/h }], retry: { attempts: 5 } }
    steps:
      - { do: run, repeatable: true, tries: *failing, expect: { outcome: error, tries: 2 } }

  - name: does not wait for a retry once the breaker is open
    rule: { breaker: { consecutiveFailures: 1 }, retry: { attempts: 3, backoff: 1s } }
    steps:
      - { do: run, repeatable: true, tries: *failing, expect: { outcome: error, tries: 1, decidedAt: 0 } }

  - name: repeats nothing in shadow mode
    rule: { retry: { attempts: 3, mode: shadow } }
    steps:
      - { do: run, repeatable: true, tries: *failing, expect: { tries: 1 } }
