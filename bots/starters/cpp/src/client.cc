#include "client.h"

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <random>
#include <unordered_map>

#include "copsarena/v1/referee.grpc.pb.h"

namespace client {

Answer Choose(const Choices& choices) {
  Answer answer;
  answer.mutable_choices()->Add(choices.begin(), choices.end());
  return answer;
}

Answer Act(const google::protobuf::Message& action) {
  Answer answer;
  answer.set_action(action.SerializeAsString());
  return answer;
}

Choices Best(const Decision& decision, const std::vector<double>& scores) {
  // A plan takes several options, each as often as its limit allows.
  Choices pool;
  for (int index = 0; index < decision.options_size(); ++index) {
    pool.insert(pool.end(), decision.limits().empty() ? 1 : decision.limits(index), index);
  }
  std::shuffle(pool.begin(), pool.end(), std::mt19937_64(decision.seed()));
  std::stable_sort(pool.begin(), pool.end(), [&](auto a, auto b) { return scores[a] > scores[b]; });
  pool.resize(decision.picks());
  return pool;
}

Answer RandomAnswer(const Decision& decision) {
  return Choose(Best(decision, std::vector<double>(decision.options_size())));
}

int Play(const std::function<std::unique_ptr<Player>(const MatchStart&)>& new_player) {
  const char* address = std::getenv("ARENA_ADDRESS");
  const char* token = std::getenv("ARENA_TOKEN");
  if (!address || !token) {
    std::cerr << "ARENA_ADDRESS or ARENA_TOKEN is not set. "
                 "Let the arena start this bot: arena check .\n";
    return EXIT_FAILURE;
  }
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  auto referee = copsarena::v1::Referee::NewStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments));
  grpc::ClientContext context;
  context.AddMetadata("authorization", std::string("Bearer ") + token);
  auto stream = referee->Play(&context);

  // A write fails only when the stream has ended, and Finish says how.
  copsarena::v1::BotMessage reply;
  reply.mutable_hello();
  stream->Write(reply);

  std::unordered_map<std::uint64_t, std::unique_ptr<Player>> players;
  for (copsarena::v1::RefereeMessage message; stream->Read(&message);) {
    for (const auto& seat : message.started()) players[seat.match()] = new_player(seat);
    reply.Clear();
    for (const auto& decision : message.decisions()) {
      auto* answer = reply.mutable_answers()->add_answers();
      *answer = players.at(decision.match())->Decide(decision);
      answer->set_id(decision.id());
    }
    if (reply.has_answers()) stream->Write(reply);
    for (const auto& end : message.ended()) players.erase(end.match());
  }

  const grpc::Status status = stream->Finish();
  if (status.ok()) return EXIT_SUCCESS;
  std::cerr << "The stream to the referee ended with: " << status.error_message() << '\n';
  return EXIT_FAILURE;
}

}  // namespace client
