# yaml-language-server: $schema=../../workflow.schema.json
pawl: 1
name: test-first
description: Lets a coding agent change code only after it has seen a test fail.

servers:
  ide: { type: client }
  # Commands can't read what is under hide, and can always write to what is under scratch.
  sh: { type: shell, hide: [.env, .env.local], scratch: [node_modules/.vite-temp] }

# A run keeps the values that it began with, so start a new chat after you change one.
vars:
  test_command: npm test
  install_command: [npm, install, --ignore-scripts]
  # The hosts that install_packages may reach. Add any that an install is refused.
  registries: []
  install_folders: [.]
  git_folder: .git
  # Commands may write to these folders in green, so they must hold no tests.
  source_folders: [src]
  test_files: '(^|/)(tests?|__tests__|spec|testdata)/|[._](test|spec)\.[^/]+$|(^|/)(test_[^/]+|conftest)\.py$'
  # These decide which tests run, so an edit of one needs your approval.
  test_settings: '(^|/)(package\.json|\.npmrc|(vite|vitest|jest)\.[^/]+|pyproject\.toml|pytest\.ini|Makefile)$|(^|/)(node_modules|\.venv|\.git)/'
  has_failed: false

instructions: >-
  Your own shell is off. Run commands with Pawl's shell tool. When a call waits for an approval, tell the user, who can
  give it with `pawl approve` or in `pawl tui`. Then make the same call again.

# The client's own permission rules still apply to these. Take out fetch if the project must not reach the web.
allow: [ide.read, ide.search, ide.agent, ide.web_search, ide.fetch]

# On offer in every state.
tools:
  shell: { use: sh.run }
  edit_memory:
    use: ide.edit
    require:
      - that: >-
          within(args.path, ".") && args.path.matches("(^|/)(CLAUDE|CLAUDE\\.local|AGENTS|GEMINI)\\.md$")
          || args.path.matches("^/.*/\\.(claude|codex|gemini)/((CLAUDE|AGENTS|GEMINI)|(memories|(projects|tmp)/[^/]+/memory)/.+)\\.md$")
        else: That is not a memory file, such as AGENTS.md, which you may always edit.
  install_packages:
    use: sh.run
    description: Adds packages to the project, or with none installs those that it lists. A person must approve.
    input:
      type: object
      properties:
        packages:
          {
            type: array,
            items: { type: string, pattern: '^(-D$|[@\w])' },
            description: Put -D first for development only.,
          }
      required: [packages]
    # The client asks you if it can. You can always decide with pawl approve or pawl tui.
    approval: &ask { by: user, wait: 20s }
    with:
      command: ${{ vars.install_command + args.packages }}
      write: ${{ vars.install_folders }}
      network: ${{ vars.registries }}
  shell_with_writes:
    use: sh.run
    description: Runs a command that may write anywhere in the project, such as a formatter. A person must approve.
    approval: *ask
    with: { write: [.] }
  # Pawl can't see what these do.
  other_server: { use: ide.mcp, approval: *ask }
  other_tool: { use: ide.other, approval: *ask }

# A long run of refusals would otherwise end the run, and the chat with it.
on_error: questions
initial: questions
states:
  questions:
    instructions: Read and answer questions. To change code, call start_change.
    tools:
      start_change: { description: "Begins a change to the code, with a test.", goto: red }
      edit: &edit_prose
        use: ide.edit
        require:
          - that: within(args.path, ".") && args.path.endsWith(".md") && !args.path.matches(vars.test_files)
            else: Only Markdown may be edited now. To change code, call start_change.
      commit: &commit
        use: sh.run
        description: Commits the changes to these files and folders, and what is already staged. A person must approve.
        input:
          type: object
          properties: { message: { type: string }, paths: { type: array, items: { type: string }, minItems: 1 } }
          required: [message, paths]
        approval: *ask
        with:
          command: ${{ ["bash", "-c", 'git add -- "${@:2}" && git commit -m "$1"', "commit", args.message] + args.paths }}
          write: ["${{ vars.git_folder }}"]

  red:
    instructions: Write a test that fails for the right reason, and call run_tests.
    tools:
      edit:
        use: ide.edit
        require:
          - that: within(args.path, ".") && args.path.matches(vars.test_files)
            else: Only tests may be edited until run_tests has seen one fail.
          - that: "!vars.source_folders.exists(folder, within(args.path, folder))"
            else: Keep tests out of ${{ vars.source_folders.join(", ") }}.
      run_tests:
        use: sh.run
        description: Runs the tests. A failure opens the code for editing.
        with: { command: "${{ vars.test_command }}" }
        set: { has_failed: "${{ vars.has_failed || result.exit_code != 0 }}" }
        goto:
          - { when: result.exit_code != 0, goto: green }
          # A test that was sent back for correction may pass at once.
          - { when: vars.has_failed, goto: passing }
      skip_test:
        description: Opens the code without a failing test, as for a refactoring. A person must approve.
        input: &reason { type: object, properties: { reason: { type: string } }, required: [reason] }
        approval: *ask
        goto: green
      drop_change: { description: Goes back to answering questions., set: { has_failed: false }, goto: questions }

  green:
    instructions: Change the code until run_tests passes. If a test is wrong, call ask_to_change_tests.
    tools:
      edit:
        use: ide.edit
        require:
          - { that: 'within(args.path, ".")', else: That file is outside the project. }
          - { that: "!args.path.matches(vars.test_files)", else: Leave the tests alone until they pass. }
        approval: { when: args.path.matches(vars.test_settings) }
      shell: { use: sh.run, with: { write: "${{ vars.source_folders }}" } }
      run_tests:
        use: sh.run
        description: Runs the tests.
        with: { command: "${{ vars.test_command }}" }
        goto: [{ when: result.exit_code == 0, goto: passing }]
      ask_to_change_tests:
        description: Goes back to the tests. A person must approve.
        input: *reason
        approval: *ask
        goto: red
      # pawl act RUN back_to_red
      back_to_red: { by: operator, description: Sends the agent back to the tests., goto: red }
      stop:
        {
          use: ide.stop,
          require: [{ that: "false", else: "The tests have not passed yet. Go on, and call run_tests." }],
        }

  passing:
    instructions: The tests pass. Commit if the user wants that, and call finish. Or go on with start_change or refactor.
    tools:
      start_change: { description: Begins the next test., set: { has_failed: false }, goto: red }
      refactor: { description: "Opens the code again, to tidy it.", goto: green }
      edit: *edit_prose
      commit: *commit
      finish: { description: Ends this piece of work., goto: done }

  done: { final: success }
