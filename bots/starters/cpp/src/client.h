// Holds the stream to the referee, and hands each decision to the bot of its match.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "copsarena/v1/referee.pb.h"

namespace client {

using copsarena::v1::Answer;
using copsarena::v1::Decision;
using copsarena::v1::MatchStart;
using Choices = std::vector<std::uint32_t>;

// Plays one seat of one match.
class Player {
 public:
  virtual ~Player() = default;

  // Returns the result of Choose or of Act.
  virtual Answer Decide(const Decision& decision) = 0;
};

// Answers with decision.picks() indexes into decision.options().
Answer Choose(const Choices& choices);

// Answers with an Action of your own. Only an open decision allows that.
Answer Act(const google::protobuf::Message& action);

// Decodes one of a game's messages.
template <typename Message>
Message Decode(const std::string& bytes) {
  Message message;
  if (!message.ParseFromString(bytes)) throw std::runtime_error("not a message of this type");
  return message;
}

// The legal choices with the highest scores (one per option). The seed breaks ties.
Choices Best(const Decision& decision, const std::vector<double>& scores);

// A random legal answer, chosen with the decision's seed.
Answer RandomAnswer(const Decision& decision);

// Plays until the referee ends the stream, with a new player for each match.
// Returns the exit status.
int Play(const std::function<std::unique_ptr<Player>(const MatchStart&)>& new_player);

}  // namespace client
