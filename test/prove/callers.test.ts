import { expect, test } from "vitest";
import { proofOf, proved, violated } from "./proofs.js";

const IS_STAFF = "'staff' in caller.groups";
const paying = (keys) => `tools: { pay: { use: s.pay, ${keys} } }`;
const requiring = (that) => `require: [{ that: ${JSON.stringify(that)}, else: No. }]`;
const lookingUp = 'look_up: { account: { use: s.account, with: { of: "${{ caller.claims.customer }}" } } }';

test.each([
  [requiring(IS_STAFF), IS_STAFF],
  [`when: "${IS_STAFF}"`, IS_STAFF],
  ['with: { customer: "${{ caller.claims.customer }}" }', "args.customer == caller.claims.customer"],
  [`${lookingUp}, ${requiring(`account.open && ${IS_STAFF}`)}`, IS_STAFF],
])("a tool with %s keeps %s", (keys, only_when) => proved(paying(keys), { only_when }));

test("a look-up that reads the caller still comes before its call", () =>
  proved(paying(`effect: write, ${lookingUp}`), { only_after: "s.account" }));

test.each([IS_STAFF, "caller.id == 'local'", "size(caller.groups) == 0", "!has(caller.claims.admin)"])(
  "nothing is taken for granted of the caller, such as %s",
  (only_when) => violated(paying(""), { only_when }, "The caller is"),
);

test("what was checked of the caller may have changed since, except for the id", () => {
  const checkedOnce = (that) => `
    initial: out
    states:
      out: { tools: { enter: { when: "${that}", goto: in } } }
      in: { ${paying("")} }`;
  violated(checkedOnce(IS_STAFF), { only_when: IS_STAFF }, "new token");
  proved(checkedOnce("caller.id == 'ada'"), { only_when: "caller.id == 'ada'" });
});

test("a change of the caller moves a run by itself", () => {
  const yaml = `
    initial: staff
    states:
      staff: { next: [{ when: "${IS_STAFF}", goto: watched }] }
      watched: { next: [{ when: "!(${IS_STAFF})", goto: left }] }
      left: { steps: [{ use: s.pay }] }`;
  violated(yaml, { at_most: 0 }, "new token");
});

test("an approval by several people is followed to its end", () => {
  const approval = "approval: { from: [finance], count: 3 }";
  for (const yaml of [paying(approval), `initial: a\nstates: { a: { steps: [{ use: s.pay, ${approval} }] } }`]) {
    proved(yaml, { approved: true });
    violated(yaml, { at_most: 0 }, "approve");
  }
});

test("what notify gets is not known to be what the call had, since it is masked", () => {
  const yaml = `
    notify: { use: s.pay, with: { to: "\${{ result.arguments.to }}" } }
    tools: { send: { use: s.send, with: { to: ada }, approval: {} } }
    initial: a
    states: { a: { steps: [{ use: s.send, with: { to: ada }, approval: {} }] } }`;
  expect(proofOf(yaml, { only_when: "args.to == 'ada'" }).verdict).not.toBe("proved");
});
