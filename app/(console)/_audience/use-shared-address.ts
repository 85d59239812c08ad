import { api } from "#app/_ui/api.ts";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { displayName } from "./people.ts";

/** `recipientId` is the person who is about to be given these addresses. False means that the user went back. */
type Check = (recipientId: string, addresses: (string | null | undefined)[]) => Promise<boolean>;

/** Two people may share an address, but more often it is a slip that sends one's messages to the other. So it asks. */
export function useSharedAddressCheck(): Check {
  const confirm = useConfirm();
  return async (recipientId, addresses) => {
    for (const address of addresses) {
      if (!address?.trim()) continue;
      const { recipients } = await api.support.search.query({ q: address });
      const other = recipients.find(
        ({ id, guest, match }) => match === "exact" && !guest && id !== recipientId,
      );
      if (!other) continue;
      const confirmed = await confirm({
        title: "Another recipient has this address",
        description: `${address} belongs to ${displayName(other)} (${other.id}). Use it only if the two really share it.`,
        action: "They share it",
        cancel: "Back to editing",
      });
      if (!confirmed) return false;
    }
    return true;
  };
}
