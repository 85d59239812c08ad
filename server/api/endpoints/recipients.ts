import * as recipients from "#server/audience/recipients/recipients.ts";
import { addDevice, listDevices, removeDevice } from "#server/audience/recipients/devices.ts";
import { exportRecipients } from "#server/audience/recipients/export-csv.ts";
import { deleteList, exportLists, getList, listLists, putList } from "#server/audience/recipients/lists.ts";
import { countRecipients, listRecipients } from "#server/audience/recipients/search.ts";
import { actOnRecipients } from "#server/insight/privacy/bulk.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { exportPerson } from "#server/insight/privacy/export-person.ts";
import { getMember, putMember, removeMember } from "#server/sending/subscriptions/members.ts";
import { parseItemsAhead } from "#server/workspace/access/items.ts";
import { csvRoute, exists, mutation, query, route } from "./table.ts";

// A GET about many recipients is not under `/recipients/`, where any word may be somebody's id.
export const recipientEndpoints = {
  list: query(listRecipients, "GET /recipients", "List recipients", {
    description: "`q` matches part of an id, a name or an address.",
    example: { q: "ada" },
  }),
  add: mutation(recipients.addRecipient, "POST /recipients", "Add a recipient", {
    description: "For someone with no id. A known address means the person who has it.",
    example: { email: "ada@example.com", name: "Ada" },
  }),
  export: csvRoute(exportRecipients, "/recipients.csv", "Export recipients"),
  count: query(countRecipients, "GET /recipient-count", "Count recipients"),
  act: mutation(actOnRecipients, "POST /recipient-actions", "Act on recipients"),
  batch: route(recipients.putRecipients, "POST /recipients/batch", "Save a batch of recipients", {
    sameRequest: (input) => parseItemsAhead(recipients.batchRecipientSchema, input.recipients),
    description:
      "Creates or updates up to 1,000 in one commit, each as `PUT /recipients/{id}` would. One that is refused holds up no other.",
    example: {
      recipients: [
        { id: "u_92", email: "ada@example.com" },
        { id: "u_93", attributes: { plan: "pro" } },
      ],
    },
  }),
  put: mutation(recipients.putRecipient, "PUT /recipients/:id", "Save a recipient", {
    description:
      "The id is your own. It merges: a field left out stays, and `null` clears it. A new id adopts an imported recipient who has the same address and no id.",
    example: { id: "u_92", email: "ada@example.com", name: "Ada", locale: "en", attributes: { plan: "pro" } },
  }),
  get: query(recipients.getRecipient, "GET /recipients/:id", "Get a recipient"),
  delete: mutation(deleteRecipient, "DELETE /recipients/:id", "Erase a recipient"),
  exportPerson: route(exportPerson, "GET /recipients/:id/export", "Export a recipient", {
    description: "All that Belfry holds about one person.",
  }),
  devices: route(listDevices, "GET /recipients/:id/devices", "List devices"),
  addDevice: route(addDevice, "POST /recipients/:id/devices", "Add a device", {
    status: 201,
    description: "A token has one owner, so this takes it from anyone else.",
    example: { id: "u_92", platform: "fcm", token: "DEVICE_TOKEN" },
  }),
  removeDevice: mutation(removeDevice, "DELETE /recipients/:id/devices/:deviceId", "Remove a device"),
  lists: {
    list: query(listLists, "GET /lists", "List lists"),
    export: csvRoute(exportLists, "/lists.csv", "Export lists"),
    put: mutation(putList, "PUT /lists/:key", "Save a list", {
      example: { key: "newsletter", name: "Newsletter", doubleOptIn: true },
    }),
    get: query(getList, "GET /lists/:key", "Get a list"),
    exists: exists(getList),
    delete: mutation(deleteList, "DELETE /lists/:key", "Delete a list"),
    putMember: mutation(putMember, "PUT /lists/:key/members/:id", "Save a list member", {
      description: "Without a `state` they subscribe, or on a double opt-in list are asked to.",
      example: { key: "newsletter", id: "u_92" },
    }),
    getMember: route(getMember, "GET /lists/:key/members/:id", "Get a list member"),
    removeMember: mutation(removeMember, "DELETE /lists/:key/members/:id", "Remove a list member", {
      description: "They stay on the list as unsubscribed, so that no import adds them again.",
    }),
  },
};
