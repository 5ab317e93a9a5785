<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.verbena</groupId>
    <artifactId>verbena-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>verbena-cuda</artifactId>
  <description>NVIDIA GPUs, on the driver's API alone: memory that every transport carries, streams and events.</description>

  <properties>
    <internal>false</internal>
    <unreleased>true</unreleased>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.verbena</groupId>
      <artifactId>verbena-core</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.verbena</groupId>
      <artifactId>verbena-lab</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
