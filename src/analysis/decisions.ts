import { anonymous, type Identity } from "../common/identity.js";
import { type Approval, type OperatorInput, signaturesLeft } from "../states/index.js";

type Decision = OperatorInput & { type: "decide" };

/** The inputs by which made-up people decide an approval: one no, or as many yeses as it still needs. */
export function decisionsOn(approval: Approval, approve: boolean, actor: string): Decision[] {
  const { id, signers, signedBy = [] } = approval;
  return Array.from({ length: approve ? signaturesLeft(approval) : 1 }, (_, index) => {
    const person = `(approver ${signedBy.length + index + 1})`;
    const identity: Identity = { ...anonymous(person), groups: signers?.from ?? [], person };
    return { type: "decide", approval: id, approve, actor, identity };
  });
}
