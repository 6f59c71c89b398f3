cases:
  - name: gives each value its own quota
    sidecar: true
    rule: { limits: [{ rate: 1/h, by: userId }] }
    steps:
      - { do: tryAcquire, attributes: { userId: a }, expect: { allowed: true } }
      - { do: tryAcquire, attributes: { userId: a }, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, attributes: { userId: A }, expect: { allowed: true } }

  - name: puts calls without the attribute in one shared quota
    sidecar: true
    rule: { limits: [{ rate: 2/h, by: userId }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { do: tryAcquire, attributes: { userId: '' }, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, attributes: { userId: a }, expect: { allowed: true } }

  - name: spends from no limit when one refuses
    sidecar: true
    rule: { limits: [{ name: total, rate: 3/h }, { name: user, rate: 1/h, by: userId }] }
    steps:
      - { do: tryAcquire, attributes: { userId: a }, expect: { allowed: true } }
      - { do: tryAcquire, times: 5, attributes: { userId: a }, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, attributes: { userId: b }, expect: { allowed: true } }
      - { do: tryAcquire, attributes: { userId: c }, expect: { allowed: true } }
      - { do: tryAcquire, attributes: { userId: d }, expect: { allowed: false, reason: limited } }

  - name: names the longest wait of the limits that refuse
    rule: { limits: [{ name: second, rate: 1/s }, { name: minute, rate: 1/m }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited, retryAfterMs: 60000 } }

  - name: gives excepted values another quota
    sidecar: true
    rule:
      {
        limits:
          [
            {
              rate: 1/h,
              by: userId,
              exceptions: [{ value: partner, rate: 3/h }, { value: us, rate: unlimited }, { value: banned, rate: 0/h }],
            },
          ],
      }
    steps:
      - { do: tryAcquire, times: 3, attributes: { userId: partner }, expect: { allowed: true } }
      - { do: tryAcquire, attributes: { userId: partner }, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, times: 20, attributes: { userId: us }, expect: { allowed: true } }
      - { do: tryAcquire, attributes: { userId: banned }, expect: { allowed: false, reason: limited } }

  - name: refuses sheddable calls first and critical calls last
    sidecar: true
    rule: { limits: [{ rate: 10/h, shedAt: 50%, reserve: 20% }] }
    steps:
      - { do: tryAcquire, times: 5, priority: sheddable, expect: { allowed: true } }
      - { do: tryAcquire, priority: sheddable, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, times: 3, expect: { allowed: true } }
      - { do: tryAcquire, expect: { allowed: false, reason: limited } }
      - { do: tryAcquire, times: 2, priority: critical, expect: { allowed: true } }
      - { do: tryAcquire, priority: critical, expect: { allowed: false, reason: limited } }

  - name: refuses nothing in shadow mode
    sidecar: true
    rule: { limits: [{ rate: 1/h, mode: shadow }] }
    steps:
      - { do: tryAcquire, times: 3, expect: { allowed: true } }

  - name: refuses a degraded call before any limit spends
    sidecar: true
    rule: { degrade: { by: userId }, limits: [{ rate: 1/h }] }
    percent: 100
    steps:
      - { do: permit, attributes: { userId: a }, expect: { allowed: false, reason: degraded } }
      - { do: tryAcquire, attributes: { userId: a }, expect: { allowed: false, reason: degraded } }
      - { do: apply, percent: 0 }
      - { do: tryAcquire, attributes: { userId: a }, expect: { allowed: true, remaining: 0 } }

  - name: compares values as text
    rule: { limits: [{ rate: 1/h, by: userId }] }
    steps:
      - { do: tryAcquire, attributes: { userId: 42 }, expect: { allowed: true } }
      - { do: tryAcquire, attributes: { userId: '42' }, expect: { allowed: false } }

  - name: keeps the counters of a renamed limit, and starts afresh when by changes
    rule: { limits: [{ name: old, rate: 1/h }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { do: apply, rule: { limits: [{ name: new, rate: 1/h }] } }
      - { do: tryAcquire, expect: { allowed: false } }
      - { do: apply, rule: { limits: [{ name: new, rate: 1/h, by: userId }] } }
      - { do: tryAcquire, expect: { allowed: true } }

  - name: keeps the last good limit and its counters when an algorithm is unknown
    rule: { limits: [{ rate: 2/h }] }
    steps:
      - { do: tryAcquire, expect: { allowed: true } }
      - { do: apply, guards: { limits: [{ algorithm: lottery }] } }
      - { do: tryAcquire, times: 3, expect: { allowed: true }, matches: 1 }
