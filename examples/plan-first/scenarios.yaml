scenarios:
  - name: Only the files of an approved plan can change, and the work ends tested
    steps:
      - { call: ide.edit, arguments: { path: src/sum.js }, expect: { code: requirement_failed } }
      - { call: propose_plan, arguments: &plan { plan: Add sum., paths: [src] }, expect: { code: approval_pending } }
      - approve: true
      - { call: propose_plan, arguments: *plan, expect: { state: building } }
      - { call: ide.edit, arguments: { path: package.json }, expect: { code: requirement_failed, says: propose_plan } }
      - { call: run_tests, result: { exit_code: 0 } }
      - { call: ide.edit, arguments: { path: src/sum.js } }
      - { call: ide.stop, expect: { code: requirement_failed } }
      - { call: commit, arguments: { message: Add sum, paths: [src] }, expect: { code: requirement_failed } }
      - { call: finish, expect: { code: requirement_failed } }
      - { call: run_tests, result: { exit_code: 0 } }
      - { call: finish, expect: { status: succeeded } }

  - name: A plan stays inside the project
    steps:
      - { call: propose_plan, arguments: { plan: Tidy., paths: [src, ../other] }, expect: { code: requirement_failed } }
      - { call: propose_plan, arguments: { plan: Tidy., paths: [/etc] }, expect: { code: requirement_failed } }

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
