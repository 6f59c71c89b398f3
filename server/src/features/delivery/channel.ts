import { LINK_CAPABILITIES, LINK_EVENTS, PART_LENGTH, type Snapshot } from '@spillway/contract';
import { LRUCache } from 'lru-cache';
import type { Namespace, Socket } from 'socket.io';
import { serviceId } from '../../platform/actor.js';
import { log } from '../../platform/log.js';
import type { Reader } from './cut-entry.js';
import { Form } from './form.js';
import type { InstanceRecord, Member } from './member.js';
import type { Message } from './message.js';

const REMEMBER_DEPARTED = { ttl: 600_000, maxSize: 10_000, sizeCalculation: () => 1 };
/** A fleet has a few versions of a few SDKs. Past this, later instances no longer share a form with earlier ones. */
const MOST_FORMS = 16;
/** How long to wait for an answer before sending again. */
const ANSWER_PATIENCE_MS = 15_000;

/**
 * One service's snapshot and this node's instances of it. An instance has one snapshot in flight at most and is sent
 * the newest when it answers, so nothing queues behind a slow or silent one.
 */
export class Channel {
  readonly members = new Set<Member>();
  readonly room: string;
  private readonly departed = new LRUCache<string, InstanceRecord>(REMEMBER_DEPARTED);
  private readonly forms = new LRUCache<string, Form>({ max: MOST_FORMS });
  /** Records of instances that have just moved. They stay listed until the new node has shared its own. */
  readonly moving = new Set<InstanceRecord>();
  private readonly waiters = new Set<() => void>();
  private ruledKeys: Set<string> | undefined;

  constructor(
    private readonly namespace: Namespace,
    public snapshot: Snapshot,
  ) {
    this.room = serviceId(snapshot);
  }

  /** A list of capabilities must have passed `knownCapabilities`. */
  formFor(reader: Reader): Form {
    const form = this.forms.get(String(reader)) ?? new Form(reader);
    this.forms.set(String(reader), form);
    return form;
  }

  hasRule(key: string): boolean {
    return (this.ruledKeys ??= new Set(this.snapshot.keys.map((entry) => entry.key))).has(key);
  }

  /** Whether an instance on this node lacks `revision`, and has not yet answered the last snapshot. */
  awaits(revision: number): boolean {
    for (const { isAnswerDue, record } of this.members) {
      if (isAnswerDue && (record.standing.applied?.revision ?? -1) < revision) return true;
    }
    return false;
  }

  records(): InstanceRecord[] {
    return [...this.departed.values(), ...this.moving, ...[...this.members].map(({ record }) => record)];
  }

  join(member: Member): void {
    this.members.add(member);
    this.departed.delete(member.instance);
    void member.connection.socket?.join(this.room);
  }

  leave(member: Member, now: number, hasMoved: boolean): void {
    this.members.delete(member);
    if (hasMoved) this.moving.add(member.record);
    else this.departed.set(member.instance, { ...member.record, connected: false, since: now });
  }

  /** An instance may arrive with a file that was damaged or edited, so the first snapshot is whole. */
  greet(member: Member): void {
    this.deliver([member], 'whole');
  }

  hearAck(member: Member): void {
    const { sent, isReceiving } = member;
    if (isReceiving) return;
    member.isAnswerDue = false;
    if (sent?.asDelta && !member.hasAnswered(sent.name)) this.deliver([member], 'whole');
    else if (sent?.source !== this.snapshot) this.deliver([member], 'changes');
  }

  /** Recovers from a lost acknowledgement or a lost snapshot. */
  hearHeartbeat(member: Member): void {
    const { sent } = member;
    if (sent && member.hasAnswered(sent.name)) this.hearAck(member);
    else if (!sent || !member.isAnswerDue || performance.now() - sent.at > ANSWER_PATIENCE_MS)
      this.deliver([member], 'whole');
  }

  publish(snapshot: Snapshot): void {
    this.snapshot = snapshot;
    this.ruledKeys = undefined;
    this.deliver(
      [...this.members].filter(({ isAnswerDue }) => !isAnswerDue),
      'changes',
    );
    for (const wake of this.waiters) wake();
  }

  /** Resolves at the next `publish`, or when `signal` aborts. */
  nextSnapshot(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        this.waiters.delete(wake);
        signal.removeEventListener('abort', wake);
        resolve();
      };
      this.waiters.add(wake);
      signal.addEventListener('abort', wake);
    });
  }

  /** One emit for each different message, so that it is serialised once however many instances there are. */
  private deliver(members: readonly Member[], how: 'whole' | 'changes'): void {
    const receivers = new Map<Message, string[]>();
    for (const member of members) {
      if (member.isReceiving || !member.mayBeSent(this.snapshot)) continue;
      const { form, record } = member;
      const { socket } = member.connection;
      const { snapshot: name, unenforced } = form.editionOf(this.snapshot);
      record.unenforced = unenforced;
      // Over HTTP, the node that holds the instance's request sends it.
      if (socket === undefined) continue;
      const held = how === 'changes' && member.sent ? record.standing.applied : null;
      const message = form.messageFor(this.snapshot, held);
      member.sent = {
        source: this.snapshot,
        name,
        asDelta: message.event === LINK_EVENTS.delta,
        at: performance.now(),
      };
      member.isAnswerDue = true;
      if (form.has(LINK_CAPABILITIES.parts) && message.json.length > PART_LENGTH)
        void this.sendParts(member, socket, message);
      else if (receivers.has(message)) receivers.get(message)?.push(socket.id);
      else receivers.set(message, [socket.id]);
    }
    for (const [{ event, payload }, ids] of receivers) this.namespace.to(ids).emit(event, payload);
  }

  /** Each part waits for the one before, so pings pass between them however slow the link. The `ack` answers the last. */
  private async sendParts(member: Member, socket: Socket, message: Message): Promise<void> {
    const { service, instance } = member;
    member.isReceiving = true;
    try {
      const parts = await message.parts();
      for (const part of parts.slice(0, -1))
        await socket.timeout(ANSWER_PATIENCE_MS).emitWithAck(LINK_EVENTS.part, part);
      socket.emit(LINK_EVENTS.part, parts.at(-1));
    } catch (error) {
      // A later heartbeat starts the message again.
      if (socket.connected) log.warn({ err: error, service, instance }, 'a part of a snapshot was not acknowledged');
    } finally {
      member.isReceiving = false;
      if (member.sent) member.sent.at = performance.now();
    }
  }
}
