<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, whose versions of other libraries it would force on its users. -->
  <groupId>dev.verbena</groupId>
  <artifactId>verbena-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>One version for all of Verbena's libraries.</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-ffi</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-junit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-cuda</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-verbs</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-mlx5</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-ofi</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-netty</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-nio</artifactId>
        <version>${project.version}</version>
        <classifier>agent</classifier>
      </dependency>
      <dependency>
        <groupId>dev.verbena</groupId>
        <artifactId>verbena-spark</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <!-- So that `mvn spotless:apply` passes over it. -->
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
