answers:
  local.run_tests: { result: { passed: true } }
  local.audit: { result: { vulnerabilities: 0 } }
  local.deploy: { result: { live: 1.1.0, previous: 1.0.0 } }
tools: { local.run_tests: read, local.audit: read }
scenarios:
  - name: A release waits for a person, and then goes on by itself
    steps:
      - call: submit
        arguments: { version: 1.1.0 }
        expect:
          state: shipping
          status: waiting
          sent:
            - local.run_tests
            - local.run_tests
            - local.run_tests
            - local.audit
            - local.post_to_chat
      - approve: true
        expect: { status: succeeded, sent: [local.deploy] }

  - name: One failed platform stops it
    answers:
      local.run_tests:
        - { arguments: { version: 1.1.0, platform: windows }, error: 3 tests failed. }
        - { result: { passed: true } }
    steps:
      - call: submit
        arguments: { version: 1.1.0 }
        expect: { state: rejected, vars: { failures: 1 } }

  - name: An approval that nobody gives expires
    steps:
      - call: submit
        arguments: { version: 1.1.0 }
      - wait: 5h
        expect: { state: rejected, instructions: expired, sent: [] }
