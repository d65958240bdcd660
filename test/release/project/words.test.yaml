scenarios:
  - name: a let keeps its name
    steps:
      - call: marks
        expect: { state: marks, vars: { caller: ada, marks: [1, 2] }, sent: [marks.echo] }
