# The parts hold revision 7, in which the key is degraded. They are cut inside groups of base64.
cases:
  - name: joins the parts, and applies nothing before the last
    percent: 0
    steps:
      - &first
        do: receive
        event: part
        payload:
          event: snapshot
          index: 0
          count: 3
          data: 'H4sIAAAAAAACAxWNMQrFIBAF7/Jqi6QKeJVPCtElSowuaoQg3v2v3b5hmB2g1'
      - &second
        do: receive
        event: part
        payload:
          event: snapshot
          index: 1
          count: 3
          data: 'KHBJbvXtpATFCqVHiwJrj6zAOJsPfSuUKiHuix9KHhThcIfotz0VejfWIcwa2'
      - { do: isDegraded, expect: { degraded: false } }
      - &third
        do: receive
        event: part
        payload:
          event: snapshot
          index: 2
          count: 3
          data: 'JcpWYelnmHGMkJuF5TnIhjKjAVS6lJd9vmud62FtK1Muf8Az3zqyGZAAAA'
      - { do: isDegraded, expect: { degraded: true } }
      - { do: sent, event: ack, expect: { count: 2, last: { applied: { revision: 7 } } } }

  - name: starts a new message at index 0
    percent: 0
    steps:
      - *first
      - *second
      - *first
      - *second
      - *third
      - { do: isDegraded, expect: { degraded: true } }
