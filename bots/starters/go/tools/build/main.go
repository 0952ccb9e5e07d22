// Build generates package pb from the files in proto/, and then compiles the bot.
// It does the work of protoc, so that Go is all that the bot needs.
package main

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/bufbuild/protocompile"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/pluginpb"
)

func main() {
	log.SetFlags(0)
	var response pluginpb.CodeGeneratorResponse
	input, err := proto.Marshal(parse())
	check(err)
	check(proto.Unmarshal(runGo(input, "tool", "protoc-gen-go"), &response))
	if response.Error != nil {
		check(errors.New(response.GetError()))
	}
	for _, file := range response.File {
		target := filepath.Join("pb", path.Base(file.GetName()))
		check(os.WriteFile(target, []byte(file.GetContent()), 0o644))
	}
	runGo(nil, "build", ".")
}

// parse asks for Go code for each .proto file under proto/.
func parse() *pluginpb.CodeGeneratorRequest {
	var names, mappings []string
	check(fs.WalkDir(os.DirFS("proto"), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, ".proto") {
			names = append(names, name)
			mappings = append(mappings, "M"+name+"=bot/pb")
		}
		return err
	}))
	sources := &protocompile.SourceResolver{ImportPaths: []string{"proto"}}
	compiler := protocompile.Compiler{
		Resolver:       protocompile.WithStandardImports(sources),
		SourceInfoMode: protocompile.SourceInfoStandard,
	}
	files, err := compiler.Compile(context.Background(), names...)
	check(err)

	request := &pluginpb.CodeGeneratorRequest{
		FileToGenerate: names,
		Parameter:      proto.String(strings.Join(mappings, ",")),
	}
	added := map[string]bool{}
	var add func(protoreflect.FileDescriptor)
	add = func(file protoreflect.FileDescriptor) {
		if added[file.Path()] {
			return
		}
		added[file.Path()] = true
		for i := range file.Imports().Len() {
			add(file.Imports().Get(i).FileDescriptor)
		}
		request.ProtoFile = append(request.ProtoFile, protodesc.ToFileDescriptorProto(file))
	}
	for _, file := range files {
		add(file)
	}
	return request
}

func runGo(input []byte, arguments ...string) []byte {
	command := exec.Command("go", arguments...)
	command.Stdin, command.Stderr = bytes.NewReader(input), os.Stderr
	output, err := command.Output()
	check(err)
	return output
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
