cases:
  - name: gives the server's value, or else the caller's default
    steps:
      - { do: setting, key: size, default: 20, expect: { value: 20 } }
      - {
          do: snapshot,
          settings: [{ key: size, value: 0 }, { key: shown, value: false }, { key: menu, value: [茶, 1] }],
        }
      - { do: setting, key: size, default: 20, expect: { value: 0 } }
      - { do: setting, key: shown, default: true, expect: { value: false } }
      - { do: setting, key: menu, default: [], expect: { value: [茶, 1] } }
      - { do: snapshot, settings: [] }
      - { do: setting, key: size, default: 20, expect: { value: 20 } }

  - name: gives the default in place of a value of another type
    steps:
      - { do: snapshot, settings: [{ key: size, value: '50' }, { key: menu, value: { tea: 1 } }] }
      - { do: setting, key: size, default: 20, expect: { value: 20 } }
      - { do: setting, key: menu, default: [water], expect: { value: [water] } }

  - name: uses a canary's value only if it names this instance
    steps:
      - do: snapshot
        settings:
          - { key: mine, value: 1, canary: { value: 2, instances: [here] } }
          - { key: theirs, value: 1, canary: { value: 2, instances: [there] } }
      - { do: setting, key: mine, default: 0, expect: { value: 2 } }
      - { do: setting, key: theirs, default: 0, expect: { value: 1 } }

  - name: keeps the last good value of a setting that cannot be read, and applies the rest
    steps:
      - { do: snapshot, settings: [{ key: size, value: 50 }] }
      - { do: snapshot, keys: [{ key: call, percent: 100 }], settings: [{ key: size }] }
      - { do: setting, key: size, default: 20, expect: { value: 50 } }
      - { do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: ack, expect: { last: { refusedKeys: [{ key: size, part: setting }] } } }

  - name: lays the server's settings over those in code
    code: { settings: { size: 30 } }
    steps:
      - { do: setting, key: size, default: 20, expect: { value: 30 } }
      - { do: snapshot, settings: [{ key: size, value: 50 }] }
      - { do: setting, key: size, default: 20, expect: { value: 50 } }
      - { do: snapshot }
      - { do: setting, key: size, default: 20, expect: { value: 30 } }
