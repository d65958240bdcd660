scenarios:
  - name: A customer can't reach another's account
    caller: &ada { name: ada, claims: { customer: c-1 } }
    steps:
      - call: credit
        arguments: { customer: c-2, amount: 5 }
        expect: { code: requirement_failed, says: not your account, sent: [] }

  - name: Refunds and credit share one allowance, which comes back after 30 days
    caller: *ada
    now: 2030-01-01T12:00:00Z
    spent:
      - { rule: refunds, per: c-1, amount: 150, ago: 29d }
    steps:
      - call: credit
        arguments: { customer: c-1, amount: 50 }
      - call: refund
        arguments: { customer: c-1, amount: 0.01 }
        expect: { code: quota_exceeded, says: "2030-01-02T12:00:00", sent: [] }
      - wait: 1d
      - call: refund
        arguments: { customer: c-1, amount: 40 }
        expect: { sent: [local.refund] }

  - name: Nobody is asked about a refund that the allowance has no room for
    caller: *ada
    spent:
      - { rule: refunds, per: c-1, amount: 150 }
    steps:
      - call: refund
        arguments: { customer: c-1, amount: 120 }
        expect: { code: quota_exceeded, status: active, sent: [] }

  - name: A large refund needs two people from finance
    caller: *ada
    steps:
      - call: refund
        arguments: &large { customer: c-1, amount: 120 }
        expect: { code: approval_pending, sent: [local.post_to_chat] }
      - approve: refund
        as: { name: fay, groups: [finance] }
      - call: refund
        arguments: *large
        expect: { code: approval_pending, sent: [] }
      - approve: refund
        as: { name: finn, groups: [finance] }
      - call: refund
        arguments: *large
        expect: { sent: [local.refund] }

  - name: One no is enough
    caller: *ada
    steps:
      - call: refund
        arguments: *large
        expect: { code: approval_pending }
      - approve: refund
        as: { name: fay, groups: [finance] }
      - deny: refund
        as: { name: finn, groups: [finance] }
      - call: refund
        arguments: *large
        expect: { code: denied, sent: [] }
