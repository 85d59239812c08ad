import { exists, mutation, query, router } from "./procedures.ts";
import { actOnRecipients } from "#server/insight/privacy/bulk.ts";
import { deleteRecipient } from "#server/insight/privacy/delete.ts";
import { removeDevice } from "#server/audience/recipients/devices.ts";
import { deleteList, getList, listLists, putList } from "#server/audience/recipients/lists.ts";
import { putMember, removeMember } from "#server/sending/subscriptions/members.ts";
import { addRecipient, getRecipient, putRecipient } from "#server/audience/recipients/recipients.ts";
import { countRecipients, listRecipients } from "#server/audience/recipients/search.ts";

export const recipientRouter = router({
  list: query(listRecipients),
  count: query(countRecipients),
  get: query(getRecipient),
  put: mutation(putRecipient),
  add: mutation(addRecipient),
  delete: mutation(deleteRecipient),
  act: mutation(actOnRecipients),
  removeDevice: mutation(removeDevice),
  lists: router({
    list: query(listLists),
    get: query(getList),
    exists: exists(getList),
    put: mutation(putList),
    delete: mutation(deleteList),
    putMember: mutation(putMember),
    removeMember: mutation(removeMember),
  }),
});
