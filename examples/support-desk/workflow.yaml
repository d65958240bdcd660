# yaml-language-server: $schema=../../workflow.schema.json
#
# pawl daemon start examples/support-desk/workflow.yaml
# pawl token create --role agent --name ada --claim customer=c-1     for Ada's chat
# pawl token create --role approver --name fay --group finance       and one more for a second person
pawl: 1
name: support_desk
description: Refunds and store credit, for the customer who is signed in.
module: desk.ts

instructions: Help the customer with their orders. Offer store credit before a refund.
allow: [local.list_orders, local.credit, local.refund]

rules:
  - name: own_account
    calls: local.*
    require:
      - { that: args.customer == caller.claims.customer, else: That is not your account. }

  # One allowance for both tools, however many chats the customer opens.
  - name: refunds
    calls: [local.refund, local.credit]
    quota:
      per: ${{ args.customer }}
      amount: ${{ args.amount }}
      max: 200
      within: 30d
      else: This would take the customer past 200 in 30 days.

  - name: large_refunds
    calls: local.refund
    approval:
      by: operator
      from: [finance]
      count: 2
      when: args.amount > 50
      message: Refund ${{ args.amount }} to ${{ args.customer }}?

notify:
  use: local.post_to_chat
  with:
    text: >-
      ${{ result.reason == 'approval' ? result.message : 'A run needs a person: ' + result.reason }}
      Tool: ${{ result.tool }}. Arguments: ${{ result.arguments }}. ${{ result.link }}

prove:
  - { calls: [local.refund, local.credit], only_when: args.customer == caller.claims.customer }
  - { calls: [local.refund, local.credit], only_when: args.amount <= 200 }
  - { calls: local.refund, if: args.amount > 50, approved: true }
