import DKIM from "nodemailer/lib/dkim";
import type { DkimKey } from "../account/dkim-key.ts";
import type { Mail } from "./mime.ts";

const endOfData = ".\r\n";

/**
 * The key comes parsed, since parsing costs as much as a signature. The library's default fields hold both
 * List-Unsubscribe headers. Only the signature is kept, so a message that waits still costs no memory.
 */
export function createSigner(key: DkimKey): (mail: Mail) => Promise<Mail> {
  const dkim = new DKIM(key);
  return async (mail) => {
    const message = mail.data().slice(0, -endOfData.length).replaceAll("\r\n..", "\r\n.");
    const signed = Buffer.concat((await dkim.sign(Buffer.from(message, "latin1")).toArray()) as Buffer[]);
    const signature = signed.toString("latin1", 0, signed.length - message.length);
    return { ...mail, data: () => signature + mail.data() };
  };
}
