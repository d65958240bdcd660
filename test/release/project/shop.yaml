# The stored runs are under this file. An edit would change its digest, so it stays as it is.
pawl: 1
name: shop
servers:
  up: { command: node, args: ["${UPSTREAM}"], env: { CALLS_FILE: calls.jsonl } }
module: tools.js
models:
  small: { provider: openai-compatible, url: "${MODEL_URL}", model: small }
vars: { customer: "", password: "", notes: [], parcels: [], verdicts: [] }
limits: { answer_within: 5s }
initial: greeting
states:
  greeting:
    tools:
      identify:
        use: up.echo
        set: { customer: "${{ result.name }}" }
        goto: serving
  serving:
    instructions: Serve ${{ vars.customer }}.
    allow: [up.write, local.double]
    tools:
      credit:
        use: up.pay
        with: { account: "${{ vars.customer }}" }
        max_calls: 2
        undo: { use: up.write, with: { take_back: "${{ args.amount }}" } }
      # A century, so that the stored approvals are open on any day that the tests run.
      refund:
        use: up.pay
        with: { account: "${{ vars.customer }}" }
        approval: { message: "Refund ${{ args.amount }}?", wait: 1ms, expires: 36500d }
        goto: done
      tip: { use: up.write, approval: { wait: 1ms, expires: 1h } }
      order: { use: up.write, goto: done }
      note:
        input: { type: object, properties: { text: { type: string } }, required: [text] }
        set: { notes: "${{ vars.notes + [args.text] }}" }
      remember:
        input: { type: object, properties: { password: { type: string } }, required: [password] }
        set: { password: "${{ args.password }}" }
      sign_in: { use: up.write, with: { password: "${{ vars.password }}" }, goto: done }
      close_account: { goto: closing }
      ship: { goto: shipping }
      sort: { goto: sorting }
      hold: { goto: holding }
      escalate: { goto: escalated }
  closing:
    steps:
      - use: up.write
        with: { close: "${{ vars.customer }}" }
        approval: { expires: 36500d }
    next: done
  shipping:
    steps:
      - use: up.write
        each: { in: [first, second, third], concurrency: 1 }
        with: { parcel: "${{ item }}", hang: '${{ item == "second" }}' }
        set: { parcels: "${{ result.map(each, each.outcome) }}" }
    next: done
  sorting:
    minion: { model: small, each: { in: [first, second], concurrency: 1, timeout: 36500d } }
    instructions: Say whether the message is urgent.
    output: { type: object, properties: { urgent: { type: boolean } }, required: [urgent] }
    set: { verdicts: "${{ result.map(each, each.result.urgent) }}" }
    next: done
  holding:
    after: { 1h: done }
  escalated:
    kind: handoff
    tools:
      settle: { by: operator, goto: done }
  done: { final: success }
prove:
  - { calls: up.pay, only_in: [serving] }
