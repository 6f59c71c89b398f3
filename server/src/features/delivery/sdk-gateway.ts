import { Injectable, type OnModuleInit } from '@nestjs/common';
import { helloSchema, isRecord, isSameSnapshot, LINK_EVENTS, syncStatusSchema, type Hello } from '@spillway/contract';
import type { Socket } from 'socket.io';
import type { Actor } from '../../platform/actor.js';
import { serverTime } from '../../platform/clock/server-time.js';
import { forbidden, parse, unauthorized } from '../../platform/http/problem.js';
import { admitBy, Sockets } from '../../platform/http/sockets.js';
import { log } from '../../platform/log.js';
import { Authenticator } from '../access/authenticator.js';
import { Admission } from './admission.js';
import type { Channel } from './channel.js';
import { Channels } from './channels.js';
import { Lineage } from './lineage.js';
import { Member } from './member.js';

/** Far above what an SDK sends. Messages past it are dropped, except the answer to a snapshot. */
const MOST_MESSAGES_PER_SECOND = 50;

interface Pass {
  actor: Actor;
  hello: Hello;
  channel: Channel;
  diverged: boolean;
}

/** The payload is whatever the client sent, and is the listener's to check. */
type EventListener = (member: Member, payload: unknown) => void;
type MemberListener = (member: Member) => void;

/** The SDKs' end of the socket. Only an SDK token gets in, and every event is then about that token's service alone. */
@Injectable()
export class SdkGateway implements OnModuleInit {
  private readonly listeners = new Map<string, EventListener[]>();
  private readonly memberListeners: MemberListener[] = [];

  constructor(
    private readonly admission: Admission,
    private readonly authenticator: Authenticator,
    private readonly channels: Channels,
    private readonly lineage: Lineage,
    private readonly sockets: Sockets,
  ) {}

  /** Every event that the server takes from an SDK. */
  get events(): string[] {
    return [...this.listeners.keys()];
  }

  on(event: string, listener: EventListener): void {
    this.listeners.set(event, [...(this.listeners.get(event) ?? []), listener]);
  }

  /** Hears when an instance connects, leaves (`socket.connected` is then false) or changes its status. */
  onMemberChange(listener: MemberListener): void {
    this.memberListeners.push(listener);
  }

  /** Says that an instance's record has changed. */
  announce(member: Member): void {
    for (const listener of this.memberListeners) listener(member);
  }

  onModuleInit(): void {
    this.on(LINK_EVENTS.ack, (member, payload) => {
      this.noteStatus(member, payload);
      member.channel.hearAck(member);
    });
    this.on(LINK_EVENTS.heartbeat, (member, payload) => {
      this.noteStatus(member, payload);
      // A change may have shown that it has diverged, and the other nodes do not know that yet.
      if (member.record.diverged) this.announce(member);
      member.channel.hearHeartbeat(member);
    });
    admitBy(
      this.sockets.io.sockets,
      (socket) => this.check(socket),
      (socket, pass) => this.welcome(socket, pass),
    );
  }

  private async check({ handshake }: Socket): Promise<Pass> {
    const auth: unknown = handshake.auth;
    if (!isRecord(auth) || typeof auth.token !== 'string') throw unauthorized('The handshake has no token');
    const actor = await this.authenticator.byToken(auth.token);
    if (actor.sdk === undefined) throw forbidden('This needs an SDK token');
    const hello = parse(helloSchema, auth);
    const { env, service } = actor.sdk;
    if ((hello.env ?? env) !== env || (hello.service ?? service) !== service) {
      throw forbidden(`The token is for ${service} in ${env}, not ${hello.service ?? service} in ${hello.env ?? env}`);
    }
    this.admission.admit();
    const channel = await this.channels.ensure(actor.sdk);
    return {
      actor,
      hello,
      channel,
      diverged: await this.lineage.hasDiverged(channel.snapshot, hello.standing.applied),
    };
  }

  private welcome(socket: Socket, { actor, hello, channel, diverged }: Pass): void {
    const member = new Member(socket, channel, hello, diverged, serverTime());
    const stopWatching = this.authenticator.watch(actor, () => socket.disconnect(true));
    let second = 0;
    let messages = 0;
    socket.onAny((event: string, payload: unknown) => {
      const now = Math.floor(performance.now() / 1000);
      if (now !== second) [second, messages] = [now, 0];
      const isAwaited = event === LINK_EVENTS.ack && member.isAnswerDue;
      if (isAwaited || ++messages <= MOST_MESSAGES_PER_SECOND) this.dispatch(member, event, payload);
    });
    socket.on('disconnect', () => {
      stopWatching();
      channel.leave(member, serverTime());
      this.announce(member);
    });
    channel.join(member);
    this.announce(member);
    // Last, so that an instance knows its fleet's size before it has a fleet limit to divide by it.
    channel.greet(member);
  }

  private dispatch(member: Member, event: string, payload: unknown): void {
    for (const listener of this.listeners.get(event) ?? []) {
      try {
        listener(member, payload);
      } catch (error) {
        log.error({ err: error, event, service: member.service, instance: member.instance }, 'socket event failed');
      }
    }
  }

  private noteStatus(member: Member, payload: unknown): void {
    const status = syncStatusSchema.safeParse(payload).data;
    const { record } = member;
    if (status === undefined || JSON.stringify(status) === JSON.stringify(record.standing)) return;
    if (status.applied && !isSameSnapshot(record.standing.applied, status.applied)) record.appliedAt = serverTime();
    record.diverged &&= status.applied?.epoch === record.standing.applied?.epoch;
    record.standing = status;
    this.announce(member);
  }
}
