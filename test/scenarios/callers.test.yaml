scenarios:
  - name: The caller is the local user unless one is given
    steps:
      - { call: whoami, expect: { says: local, not_offered: refund } }

  - name: Two people approve, one by one
    caller: &cleo { name: cleo, groups: [support], claims: { customer: c-7 } }
    steps:
      - { call: refund, arguments: { customer: c-8 }, expect: { code: requirement_failed } }
      - &refund { call: refund, arguments: { customer: c-7 }, expect: { code: approval_pending } }
      - { approve: true, as: { name: ada, groups: [finance] } }
      - *refund
      - { approve: true, as: { name: bob, groups: [finance] } }
      - &refunded { call: refund, arguments: { customer: c-7 }, expect: { sent: [shop.refund] } }

  - name: An approval with nobody named is given by all whom it needs
    caller: *cleo
    steps: [*refund, { approve: true }, *refunded]

  - name: The offer follows the caller's groups
    caller: *cleo
    steps:
      - expect: { offered: refund }
      - { caller: { groups: [] }, expect: { not_offered: refund } }

  - name: A failed look-up is not replaced by the built-in caller
    answers: { shop.customer: { error: Down. } }
    steps:
      - { call: greet, expect: { state: idle, vars: { seen: none } } }
