// A made-up shop, and a team chat that is only this process's stderr.
import { z } from "zod";

const customer = z.string();
const payment = z.object({ customer, amount: z.number().positive() });

export const list_orders = {
  description: "Lists a customer's orders.",
  input: z.object({ customer }),
  effect: "read",
  run: () => ({ orders: [{ id: "o-1", total: 120 }] }),
};

export const refund = {
  description: "Pays money back to a card.",
  input: payment.extend({ card_number: z.string().optional() }),
  run: (args: { amount: number }) => ({ refunded: args.amount }),
};

export const credit = {
  description: "Gives store credit.",
  input: payment,
  run: (args: { amount: number }) => ({ credited: args.amount }),
};

export const post_to_chat = {
  description: "Posts a message to the finance team.",
  input: z.object({ text: z.string() }),
  run: (args: { text: string }) => console.error(`#finance: ${args.text}`),
};
