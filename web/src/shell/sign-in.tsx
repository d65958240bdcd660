import { useMutation } from "@tanstack/react-query";
import { KeyRound, Unlink } from "lucide-react";
import { useEffect } from "react";
import { signIn } from "../api/client.js";
import { Button } from "../ui/button.js";
import { filledIn, InputField } from "../ui/field.js";
import { ErrorNotice } from "../ui/notice.js";
import { Empty } from "../ui/placeholder.js";
import { isAtSpentLink, keepWantedAddress } from "./wanted-address.js";

export function SignIn() {
  const { mutate, error, isPending } = useMutation({ mutationFn: signIn, gcTime: 0 });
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
          mutate(filledIn(new FormData(event.currentTarget), "token")?.trim() ?? "");
        }}
      >
        <InputField
          label="Or give your token"
          hint="An approver's or an operator's."
          name="token"
          type="password"
          required
        />
        {error && <ErrorNotice error={error} />}
        <Button type="submit" look="primary" disabled={isPending}>
          Sign in
        </Button>
      </form>
    </>
  );
}
