scenarios:
  - name: Code opens only after a test has failed, and the agent works until it passes
    steps:
      - { call: ide.edit, arguments: { path: src/sum.js }, expect: { code: requirement_failed, says: start_change } }
      - { call: start_change, expect: { state: red } }
      - { call: ide.edit, arguments: { path: src/sum.js }, expect: { code: requirement_failed } }
      - { call: ide.edit, arguments: { path: test/sum.test.js } }
      - { call: run_tests, result: { exit_code: 0 }, expect: { state: red } }
      - { call: run_tests, result: { exit_code: 1 }, expect: { state: green } }
      - { call: ide.edit, arguments: { path: test/sum.test.js }, expect: { code: requirement_failed } }
      - { call: ide.edit, arguments: { path: package.json }, expect: { code: approval_pending } }
      - deny: true
      - { call: ide.edit, arguments: { path: src/sum.js } }
      - { call: ide.stop, expect: { code: requirement_failed } }
      - { call: run_tests, result: { exit_code: 0 }, expect: { state: passing } }
      - { call: finish, expect: { status: succeeded } }

  - name: A person sends green back to red, where the corrected test may pass at once
    steps:
      - call: start_change
      - { call: run_tests, result: { exit_code: 1 } }
      - { call: back_to_red, expect: { code: not_offered } }
      - { act: back_to_red, expect: { state: red } }
      - { call: run_tests, result: { exit_code: 0 }, expect: { state: passing } }

  - name: No test is written where a command could change it in green
    vars: { source_folders: [src] }
    steps:
      - call: start_change
      - { call: ide.edit, arguments: { path: src/sum.test.js }, expect: { code: requirement_failed, says: out of src } }

  - name: A question needs no change, and memory files are open
    steps:
      - { call: ide.read, arguments: { path: src/sum.js } }
      - { call: ide.shell, arguments: { command: ls }, expect: { code: not_offered } }
      - { call: ide.edit, arguments: { path: AGENTS.md } }
      - { call: ide.edit, arguments: { path: /home/me/.claude/projects/app/memory/MEMORY.md } }
      - { call: ide.edit, arguments: { path: /home/me/.gemini/GEMINI.md } }
      - { call: ide.edit, arguments: { path: /home/me/other/AGENTS.md }, expect: { code: requirement_failed } }
      - { call: ide.stop, expect: { state: questions } }

  - name: Installing and committing wait for a person
    steps:
      - { call: install_packages, arguments: { packages: [--global, zod] }, expect: { code: invalid_arguments } }
      - { call: install_packages, arguments: { packages: [zod] }, expect: { code: approval_pending, sent: [] } }
      - {
          call: commit,
          arguments: &commit { message: Add sum, paths: [.] },
          expect: { code: approval_pending, sent: [] },
        }
      - approve: commit
      - { call: commit, arguments: *commit, expect: { sent: [sh.run] } }
