package bot;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import copsarena.v1.Answer;
import copsarena.v1.Answers;
import copsarena.v1.BotMessage;
import copsarena.v1.Decision;
import copsarena.v1.Hello;
import copsarena.v1.MatchStart;
import copsarena.v1.RefereeGrpc;
import copsarena.v1.RefereeMessage;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.StatusException;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.netty.channel.nio.NioEventLoopGroup;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioDomainSocketChannel;
import io.grpc.netty.shaded.io.netty.channel.socket.nio.NioSocketChannel;
import io.grpc.netty.shaded.io.netty.util.concurrent.DefaultThreadFactory;
import io.grpc.stub.MetadataUtils;
import java.net.UnixDomainSocketAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;

/** Holds the stream to the referee, and hands each decision to the bot of its match. */
final class Client {
  /** Plays one seat of one match. */
  interface Player {
    /** Returns the result of {@code choose} or of {@code action}. */
    Answer decide(Decision decision) throws InvalidProtocolBufferException;
  }

  private Client() {}

  /** Answers with as many indexes into the decision's options as it has picks. */
  static Answer choose(List<Integer> choices) {
    return Answer.newBuilder().addAllChoices(choices).build();
  }

  /** Answers with an Action of your own. Only an open decision allows that. */
  static Answer action(Message action) {
    return Answer.newBuilder().setAction(action.toByteString()).build();
  }

  /** The legal choices with the highest scores (one per option). The seed breaks ties. */
  static List<Integer> best(Decision decision, double[] scores) {
    // A plan takes several options, each as often as its limit allows.
    List<Integer> pool = new ArrayList<>();
    for (int index = 0; index < decision.getOptionsCount(); index++) {
      int limit = decision.getLimitsCount() == 0 ? 1 : decision.getLimits(index);
      pool.addAll(Collections.nCopies(limit, index));
    }
    Collections.shuffle(pool, new Random(decision.getSeed()));
    pool.sort(Comparator.comparingDouble(index -> -scores[index]));
    return pool.subList(0, decision.getPicks());
  }

  /** A random legal answer, chosen with the decision's seed. */
  static Answer randomAnswer(Decision decision) {
    return choose(best(decision, new double[decision.getOptionsCount()]));
  }

  /** Plays until the referee ends the stream, with a new player for each match. */
  static void play(Function<MatchStart, Player> newPlayer)
      throws InterruptedException, InvalidProtocolBufferException, StatusException {
    String address = System.getenv("ARENA_ADDRESS");
    String token = System.getenv("ARENA_TOKEN");
    if (address == null || token == null) {
      System.err.println(
          "ARENA_ADDRESS or ARENA_TOKEN is not set. Let the arena start this bot: arena check .");
      System.exit(1);
    }
    Metadata headers = new Metadata();
    headers.put(
        Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER), "Bearer " + token);
    var stream =
        RefereeGrpc.newBlockingV2Stub(connect(address))
            .withInterceptors(MetadataUtils.newAttachHeadersInterceptor(headers))
            .play();
    stream.write(BotMessage.newBuilder().setHello(Hello.getDefaultInstance()).build());

    Map<Long, Player> players = new HashMap<>();
    for (RefereeMessage message; (message = stream.read()) != null; ) {
      message.getStartedList().forEach(seat -> players.put(seat.getMatch(), newPlayer.apply(seat)));
      Answers.Builder answers = Answers.newBuilder();
      for (Decision decision : message.getDecisionsList()) {
        Answer answer = players.get(decision.getMatch()).decide(decision);
        answers.addAnswers(answer.toBuilder().setId(decision.getId()));
      }
      if (answers.getAnswersCount() > 0) {
        stream.write(BotMessage.newBuilder().setAnswers(answers).build());
      }
      message.getEndedList().forEach(end -> players.remove(end.getMatch()));
    }
  }

  /** Uses the JDK's sockets, since gRPC's own support for "unix:" is for Linux alone. */
  private static ManagedChannel connect(String address) {
    NettyChannelBuilder builder =
        address.startsWith("unix:")
            ? NettyChannelBuilder.forAddress(UnixDomainSocketAddress.of(address.substring(5)))
                .channelType(NioDomainSocketChannel.class, UnixDomainSocketAddress.class)
                .overrideAuthority("localhost")
            : NettyChannelBuilder.forTarget(address).channelType(NioSocketChannel.class);
    var daemons = new DefaultThreadFactory("referee", true);
    return builder.eventLoopGroup(new NioEventLoopGroup(1, daemons)).usePlaintext().build();
  }
}
