# yaml-language-server: $schema=../../workflow.schema.json
pawl: 1
name: plan-first
description: Lets a coding agent change only the files of a plan that you have approved.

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
  planned: []
  tested: false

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
    set: { tested: false }
  shell_with_writes:
    use: sh.run
    description: Runs a command that may write anywhere in the project, such as a formatter. A person must approve.
    approval: *ask
    with: { write: [.] }
    set: { tested: false }
  # Pawl can't see what these do.
  other_server: { use: ide.mcp, approval: *ask }
  other_tool: { use: ide.other, approval: *ask }

# A long run of refusals would otherwise end the run, and the chat with it.
on_error: questions
initial: questions
states:
  questions:
    instructions: Read and answer questions. To change anything, study the code and call propose_plan.
    tools:
      propose_plan: &propose
        description: Hands in a plan, which replaces any earlier one. A person must approve.
        input:
          type: object
          properties:
            plan: { type: string, description: "What will change, and why." }
            paths:
              type: array
              items: { type: string, minLength: 1 }
              minItems: 1
              description: The files and folders to change or add, relative to the project.
          required: [plan, paths]
        require:
          - {
              that: 'args.paths.all(path, within(path, "."))',
              else: "Give paths inside the project, and relative to it.",
            }
        approval: *ask
        set: { planned: "${{ args.paths }}", tested: false }
        goto: building
      run_tests: &run_tests
        use: sh.run
        description: Runs the tests.
        with: { command: "${{ vars.test_command }}" }
        set: { tested: "${{ result.exit_code == 0 }}" }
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

  building:
    instructions: >-
      Carry out the plan, in ${{ vars.planned.join(", ") }}. When run_tests passes, commit if the user wants that, and
      call finish.
    tools:
      edit:
        use: ide.edit
        require:
          - that: vars.planned.exists(path, within(args.path, path))
            else: The plan does not name that file. To widen it, call propose_plan again.
        set: { tested: false }
      propose_plan: *propose
      run_tests: *run_tests
      commit:
        <<: *commit
        require: &tested [{ that: vars.tested, else: The tests have not passed since the last change. Call run_tests. }]
      finish: { description: Ends this piece of work., require: *tested, goto: done }
      drop_plan: { description: "Gives the plan up, and leaves the files as they are.", goto: questions }
      stop: { use: ide.stop, require: *tested }

  done: { final: success }
