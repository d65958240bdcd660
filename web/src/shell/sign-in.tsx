import { KeyRound, Unlink } from "lucide-react";
import { useEffect } from "react";
import { signIn } from "../api/client.js";
import { useAction } from "../ui/action.js";
import { Button } from "../ui/button.js";
import { filledIn, InputField } from "../ui/field.js";
import { ErrorNotice } from "../ui/notice.js";
import { Empty } from "../ui/placeholder.js";
import { isAtSpentLink, keepWantedAddress } from "./wanted-address.js";

export function SignIn() {
  const { start, error, isPending, isSuccess } = useAction(signIn);
  useEffect(keepWantedAddress, []);
  return (
    <>
      {isAtSpentLink() ? (
        <Empty icon={Unlink} title="This sign-in link no longer works">
          It was already used, has expired, or was not copied whole. A link works once, for five minutes. Run{" "}
          <code>pawl web</code> in a terminal for a new one.
        </Empty>
      ) : (
        <Empty icon={KeyRound} title="Sign in to the cockpit">
          Run <code>pawl web</code> in a terminal, and open the link that it prints. Each link works once.
        </Empty>
      )}
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          start(filledIn(new FormData(event.currentTarget), "token")?.trim() ?? "");
        }}
      >
        <InputField
          label="Or give your token"
          hint="An approver's or an operator's."
          name="token"
          type="password"
          required
        />
        <Button type="submit" look="primary" unavailable={isPending || isSuccess}>
          Sign in
        </Button>
        {error && <ErrorNotice error={error} />}
      </form>
    </>
  );
}
