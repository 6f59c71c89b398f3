cases:
  - name: changes the listed keys and keeps the others
    steps:
      - { do: snapshot, keys: [{ key: call }, { key: kept, percent: 100 }, { key: removed, percent: 100 }] }
      - { do: delta, keys: [{ key: call, percent: 100 }, { key: new, percent: 100, rule: {} }], removedKeys: [removed] }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: isDegraded, key: new, expect: { degraded: true } }
      - { do: isDegraded, key: kept, expect: { degraded: true } }
      - { do: isDegraded, key: removed, expect: { degraded: false } }
      - { do: sent, event: ack, expect: { count: 2, last: { applied: { revision: 2, hash: h2 } } } }

  - name: keeps the guards of an entry that has none, and nothing else of it
    rule: { degrade: { mode: shadow } }
    force: open
    steps:
      - { do: delta, keys: [{ key: call, percent: 100 }] }
      - { do: run, expect: { outcome: real } }
      - { do: sent, event: ack, expect: { last: { applied: { revision: 2 }, refusedKeys: { $absent: true } } } }

  - name: changes nothing for a delta with another base, and says what it holds
    percent: 0
    steps:
      - { do: delta, base: { epoch: 1, revision: 1, hash: other }, keys: [{ key: call, percent: 100 }] }
      - { do: isDegraded, expect: { degraded: false } }
      - { do: sent, event: ack, expect: { count: 2, last: { applied: { revision: 1 } } } }

  - name: kills a key whose guards could not be read, and goes on refusing them
    guards: { teleport: {} }
    steps:
      - { do: delta, keys: [{ key: call, percent: 100 }] }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: ack, expect: { last: { applied: { revision: 2 }, refusedKeys: [{ key: call }] } } }

  - name: changes and removes settings
    steps:
      - { do: snapshot, settings: [{ key: a, value: 1 }, { key: b, value: 2 }, { key: c, value: 3 }] }
      - { do: delta, settings: [{ key: a, value: 10 }], removedSettings: [b] }
      - { do: setting, key: a, default: 0, expect: { value: 10 } }
      - { do: setting, key: b, default: 0, expect: { value: 0 } }
      - { do: setting, key: c, default: 0, expect: { value: 3 } }
