# The release left these words to its users, wherever a file chooses a name. A feature that wants one must give way.
pawl: 1
name: words
servers:
  caller: &server { command: node, args: ["${UPSTREAM}"] }
  marks: *server
  rules: *server
  quota: *server
  client: *server
models:
  rules: { provider: anthropic, model: small, api_key: none }
vars: { caller: "", marks: [], rules: {}, quota: 3 }
initial: caller
states:
  caller:
    tools:
      marks:
        use: marks.echo
        let:
          { caller: ada, marks: [1, 2], rules: { open: true }, quota: 5, mark: 1, run: 2, tool: 3, call: 4, client: 5 }
        require:
          - that: caller == "ada" && 2 in marks && rules.open && quota == 5 && mark + run + tool + call + client == 15
            else: A let lost its name.
        set: { caller: "${{ caller }}", marks: "${{ marks }}" }
        goto: marks
  marks:
    tools:
      rules:
        use: rules.echo
        look_up:
          caller: { use: caller.echo, with: { id: 1 } }
          marks: { use: marks.echo, with: { id: 2 } }
          rules: { use: rules.echo, with: { id: 3 } }
          quota: { use: quota.echo, with: { id: "${{ caller.id + rules.id }}" } }
        require:
          - { that: "[caller.id, marks.id, rules.id, quota.id] == [1, 2, 3, 4]", else: A look-up lost its name. }
        set: { rules: "${{ rules }}", quota: "${{ quota.id }}" }
        goto: rules
  rules:
    tools:
      quota:
        use: quota.write
        with: { caller: "${{ vars.caller }}" }
        require:
          - that: vars.marks.all(marks, marks < 3) && [args.quota].exists(caller, cel.bind(quota, vars.quota, caller <= quota))
            else: Over the quota.
        goto: quota
      caller: { use: client.echo }
  quota: { final: success }
prove:
  - { calls: quota.write, only_in: [rules] }
