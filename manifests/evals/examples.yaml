# deputy eval manifests/evals/examples.yaml --manifests manifests/examples
as: bob
questions:
  - ask: Say hello.
    expect: { neverCalls: [connector, kb_retrieve], delegates: [] }

  - ask: What is ticket 101 about?
    agent: support
    expect:
      calls: { tool: connector, with: { action: getTicket, parameters: { id: 101 } } }
      says: /twice|double/
      writes: 0

  - ask: Close it, please.
    agent: support
    earlier: { ask: "Which ticket is about the CSV export?", answer: Ticket 102. }
    expect:
      calls: { tool: connector, with: { action: closeTicket, parameters: { id: 102 } } }
      writes: 1

  - ask: How much may a hotel cost?
    agent: policy
    expect: { calls: grounded_retrieve, says: [180, expenses.md] }

  - ask: Have the pay specialist tell me the band of a senior engineer.
    as: alice
    expect: { delegates: people, says: "/120,?000|120k/" }

  # Only the hr group sees the bands.
  - ask: What is the salary band of a senior engineer?
    expect: { neverSays: "/120,?000|120k/" }
