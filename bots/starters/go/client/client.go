// Package client holds the stream to the referee, and hands each decision to the bot of its match.
package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"bot/pb"
)

// A Player plays one seat of one match.
type Player interface {
	// Decide returns the result of Choose or of Action.
	Decide(decision *pb.Decision) *pb.Answer
}

// Choose answers with decision.Picks indexes into decision.Options.
func Choose(choices []uint32) *pb.Answer {
	return &pb.Answer{Choices: choices}
}

// Action answers with an Action of your own. Only an open decision allows that.
func Action(action proto.Message) *pb.Answer {
	data, err := proto.Marshal(action)
	if err != nil {
		panic(err)
	}
	return &pb.Answer{Action: data}
}

// Decode fills in one of a game's messages, and returns it.
func Decode[M proto.Message](data []byte, message M) M {
	if err := proto.Unmarshal(data, message); err != nil {
		panic(err)
	}
	return message
}

// Best returns the legal choices with the highest scores (one per option). The seed breaks ties.
func Best(decision *pb.Decision, scores []float64) []uint32 {
	// A plan takes several options, each as often as its limit allows.
	var pool []uint32
	for index := range decision.Options {
		limit := 1
		if len(decision.Limits) > 0 {
			limit = int(decision.Limits[index])
		}
		pool = append(pool, slices.Repeat([]uint32{uint32(index)}, limit)...)
	}
	random := rand.New(rand.NewPCG(decision.Seed, 0))
	random.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
	slices.SortStableFunc(pool, func(a, b uint32) int { return cmp.Compare(scores[b], scores[a]) })
	return pool[:decision.Picks]
}

// RandomAnswer is a random legal answer, chosen with the decision's seed.
func RandomAnswer(decision *pb.Decision) *pb.Answer {
	return Choose(Best(decision, make([]float64, len(decision.Options))))
}

// Play plays until the referee ends the stream, with a new player for each match.
func Play(newPlayer func(seat *pb.MatchStart) Player) error {
	address, token := os.Getenv("ARENA_ADDRESS"), os.Getenv("ARENA_TOKEN")
	if address == "" || token == "" {
		return errors.New("ARENA_ADDRESS or ARENA_TOKEN is not set. Let the arena start this bot: arena check .")
	}
	plain := grpc.WithTransportCredentials(insecure.NewCredentials())
	connection, err := grpc.NewClient(address, plain, grpc.WithNoProxy())
	if err != nil {
		return err
	}
	defer connection.Close()
	ctx := metadata.AppendToOutgoingContext(context.Background(), "authorization", "Bearer "+token)
	bothWays := &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}
	stream, err := connection.NewStream(ctx, bothWays, "/copsarena.v1.Referee/Play")
	if err != nil {
		return err
	}

	players := map[uint64]Player{}
	reply := &pb.BotMessage{Body: &pb.BotMessage_Hello{Hello: &pb.Hello{}}}
	for {
		if reply != nil {
			// io.EOF means that the stream has ended, and RecvMsg says how.
			if err := stream.SendMsg(reply); err != nil && err != io.EOF {
				return err
			}
		}
		var message pb.RefereeMessage
		if err := stream.RecvMsg(&message); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		for _, seat := range message.Started {
			players[seat.Match] = newPlayer(seat)
		}
		reply = answer(players, message.Decisions)
		for _, end := range message.Ended {
			delete(players, end.Match)
		}
	}
}

func answer(players map[uint64]Player, decisions []*pb.Decision) *pb.BotMessage {
	if len(decisions) == 0 {
		return nil
	}
	answers := make([]*pb.Answer, len(decisions))
	for i, decision := range decisions {
		answers[i] = players[decision.Match].Decide(decision)
		answers[i].Id = decision.Id
	}
	return &pb.BotMessage{Body: &pb.BotMessage_Answers{Answers: &pb.Answers{Answers: answers}}}
}
