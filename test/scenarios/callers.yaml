pawl: 1
name: callers
servers: { shop: { command: unused } }
vars: { seen: none }
tools:
  refund:
    use: shop.refund
    when: '"support" in caller.groups'
    require: [{ that: args.customer == caller.claims.customer, else: That is not your account. }]
    approval: { from: [finance], count: 2 }
  whoami: { show: "${{ caller.id }}" }
initial: idle
states:
  idle: { tools: { greet: { goto: greeting } } }
  greeting:
    on_error: idle
    steps:
      - use: shop.greet
        look_up: { caller: { use: shop.customer } }
        on_failure: { set: { seen: "${{ caller.id }}" } }
