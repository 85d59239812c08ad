import {
  addRecipient,
  batchRecipientSchema,
  getRecipient,
  putRecipient,
  putRecipients,
} from "#server/audience/recipients/recipients.ts";
import { addDevice, listDevices, removeDevice } from "#server/audience/recipients/devices.ts";
import { exportRecipients } from "#server/audience/recipients/export-csv.ts";
import { deleteList, exportLists, getList, listLists, putList } from "#server/audience/recipients/lists.ts";
import { countRecipients, listRecipients } from "#server/audience/recipients/search.ts";
import { actOnRecipients } from "#server/insight/privacy/bulk.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { exportPerson } from "#server/insight/privacy/export-person.ts";
import { getMember, putMember, removeMember } from "#server/sending/subscriptions/members.ts";
import { parseItemsAhead } from "#server/workspace/access/items.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { exists, mutation, query, router } from "./procedures.ts";

// A GET about many recipients is not under `/recipients/`, where any word may be somebody's id.
export const recipientRoutes: Route[] = [
  route("GET", "/recipients", listRecipients, "List recipients", {
    description: "`q` matches part of an id, a name or an address.",
    example: { q: "ada" },
  }),
  route("POST", "/recipients", addRecipient, "Add a recipient", {
    description: "For someone with no id. A known address means the person who has it.",
    example: { email: "ada@example.com", name: "Ada" },
  }),
  csvRoute("/recipients.csv", exportRecipients, "Export recipients"),
  route("GET", "/recipient-count", countRecipients, "Count recipients"),
  route("POST", "/recipient-actions", actOnRecipients, "Act on recipients"),
  route("POST", "/recipients/batch", putRecipients, "Save a batch of recipients", {
    sameRequest: ({ recipients }) => parseItemsAhead(batchRecipientSchema, recipients),
    description:
      "Creates or updates up to 1,000 in one commit, each as `PUT /recipients/{id}` would. One that is refused holds up no other.",
    example: {
      recipients: [
        { id: "u_92", email: "ada@example.com" },
        { id: "u_93", attributes: { plan: "pro" } },
      ],
    },
  }),
  route("PUT", "/recipients/:id", putRecipient, "Save a recipient", {
    description:
      "The id is your own. It merges: a field left out stays, and `null` clears it. A new id adopts an imported recipient who has the same address and no id.",
    example: { id: "u_92", email: "ada@example.com", name: "Ada", locale: "en", attributes: { plan: "pro" } },
  }),
  route("GET", "/recipients/:id", getRecipient, "Get a recipient"),
  route("DELETE", "/recipients/:id", deleteRecipient, "Erase a recipient"),
  route("GET", "/recipients/:id/export", exportPerson, "Export a recipient", {
    description: "All that Belfry holds about one person.",
  }),
  route("GET", "/recipients/:id/devices", listDevices, "List devices"),
  route("POST", "/recipients/:id/devices", addDevice, "Add a device", {
    status: 201,
    description: "A token has one owner, so this takes it from anyone else.",
    example: { id: "u_92", platform: "fcm", token: "DEVICE_TOKEN" },
  }),
  route("DELETE", "/recipients/:id/devices/:deviceId", removeDevice, "Remove a device"),
  route("GET", "/lists", listLists, "List lists"),
  csvRoute("/lists.csv", exportLists, "Export lists"),
  route("PUT", "/lists/:key", putList, "Save a list", {
    example: { key: "newsletter", name: "Newsletter", doubleOptIn: true },
  }),
  route("GET", "/lists/:key", getList, "Get a list"),
  route("DELETE", "/lists/:key", deleteList, "Delete a list"),
  route("PUT", "/lists/:key/members/:id", putMember, "Save a list member", {
    description: "Without a `state` they subscribe, or on a double opt-in list are asked to.",
    example: { key: "newsletter", id: "u_92" },
  }),
  route("GET", "/lists/:key/members/:id", getMember, "Get a list member"),
  route("DELETE", "/lists/:key/members/:id", removeMember, "Remove a list member", {
    description: "They stay on the list as unsubscribed, so that no import adds them again.",
  }),
];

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
